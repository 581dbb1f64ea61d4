//! Loads the sentence model that a policy names.

#[cfg(feature = "model")]
mod encoder;
mod error;
#[cfg(feature = "model")]
mod files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use remit_shared::paraphrase::Embed;
use remit_shared::policy::{Policy, PolicyError};

use self::error::LoadError;

/// Gives the policy its model, if it names one. This may download it.
pub fn load(mut policy: Policy) -> Result<Policy, PolicyError> {
    let Some((folder, model)) = folder(&policy).zip(policy.model.as_mut()) else { return Ok(policy) };
    let loaded = embedder(&model.name, &folder).and_then(|embedder| {
        let advice = "name another model, or remove `intent.model`";
        model.embed_tools(embedder).map_err(|error| LoadError { cause: error.to_string(), advice })
    });
    match loaded {
        Ok(()) => Ok(policy),
        Err(LoadError { cause, advice }) => Err(policy.model_error(format!("cannot load the model: {cause}"), advice)),
    }
}

/// The folders that decide which model a policy gets: the one that it names, and the model's own in the Hub's cache.
pub fn folders(policy: &Policy) -> Vec<PathBuf> {
    let Some((folder, model)) = folder(policy).zip(policy.model.as_ref()) else { return Vec::new() };
    let cached = cache_folder(&model.name, &folder);
    std::iter::once(folder).chain(cached).collect()
}

/// Where the model is, if it is a folder.
fn folder(policy: &Policy) -> Option<PathBuf> {
    Some(Path::new(policy.model_file()?).parent()?.join(&policy.model.as_ref()?.name))
}

#[cfg(feature = "model")]
fn embedder(name: &str, folder: &Path) -> Result<Arc<dyn Embed>, LoadError> {
    Ok(encoder::Encoder::shared(files::ModelFiles::find(name, folder)?)?)
}

#[cfg(not(feature = "model"))]
fn embedder(_name: &str, _folder: &Path) -> Result<Arc<dyn Embed>, LoadError> {
    // A reload shows only the cause, so that names the feature too.
    Err(LoadError {
        cause: "this remit was built without `--features model`".into(),
        advice: "in Remit's source, run `cargo install --locked --path cli --features model`; or remove `intent.model`",
    })
}

#[cfg(feature = "model")]
fn cache_folder(name: &str, folder: &Path) -> Option<PathBuf> {
    let config = files::ModelFiles::find(name, folder).ok()?.config.path;
    let own = format!("models--{}", name.replace('/', "--"));
    config.ancestors().find(|above| above.ends_with(&own)).map(Path::to_owned)
}

#[cfg(not(feature = "model"))]
fn cache_folder(_name: &str, _folder: &Path) -> Option<PathBuf> {
    None
}

#[cfg(all(test, not(feature = "model")))]
mod tests {
    use super::*;

    #[test]
    fn a_build_without_the_feature_says_how_to_get_one() {
        let text = "version: 1\nintent: {model: a/b}\ntools: {t: {effect: read}}\nroles: {r: {root: true, tools: [t]}}";
        let error = load(Policy::parse("p.yaml", text).unwrap()).unwrap_err();
        assert!(error.to_string().starts_with("p.yaml:2:17: cannot load the model"), "{error}");
        assert!(error.advice().contains("cargo install") && error.advice().contains("--features model"));
    }
}
