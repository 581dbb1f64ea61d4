//! A model in a folder, and what is said of one that cannot load.

use std::fs;

use hf_hub::HFClientSync;
use remit_daemon::{Config, read_policy};
use tempfile::TempDir;

use crate::{ACTIVE, MODEL};

const POLICY: &str =
    "version: 1\nintent: {model: models/mini}\ntools: {pay: {effect: write}}\nroles: {a: {root: true, tools: [pay]}}";

#[test]
fn a_folder_is_found_from_the_policy_and_each_bad_file_is_named() {
    std::sync::LazyLock::force(&ACTIVE);
    let home = TempDir::new().unwrap();
    let (policy, folder) = (home.path().join("policy.yaml"), home.path().join("models/mini"));
    fs::write(&policy, POLICY).unwrap();
    fs::create_dir_all(&folder).unwrap();
    let fails_with = |wanted: &str| {
        let error = read_policy(&policy).unwrap_err().to_string();
        assert!(error.contains("policy.yaml:2:17: cannot load the model") && error.contains(wanted), "{error}");
    };
    fails_with("config.json: No such file");

    let files = ["config.json", "tokenizer.json", "model.safetensors"];
    files.iter().for_each(|file| fs::write(folder.join(file), "{\"cut").unwrap());
    fs::write(folder.join("config.json"), r#"{"model_type": "mpnet"}"#).unwrap();
    fails_with("only \"bert\" can be run");

    let (owner, name) = MODEL.split_once('/').unwrap();
    let hub = HFClientSync::new().unwrap().model(owner, name);
    for file in files {
        fails_with(file);
        fs::copy(hub.download_file().filename(file).local_files_only(true).send().unwrap(), folder.join(file)).unwrap();
    }
    assert!(read_policy(&policy).unwrap().model.is_some());
}

#[test]
fn a_model_in_the_hubs_cache_is_among_the_gates_own_files() {
    let config = Config::new(None::<std::path::PathBuf>, "/state".into(), "127.0.0.1:0".parse().unwrap());
    let paths = config.protected(&ACTIVE.policy).paths;
    assert!(paths.iter().any(|path| path.ends_with("/models--sentence-transformers--all-MiniLM-L6-v2")), "{paths:?}");
}
