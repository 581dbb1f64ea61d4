//! Runs a BERT sentence model on the CPU.

use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use foldhash::HashMap;
use remit_shared::digest::Fingerprint;
use remit_shared::paraphrase::{Embed, Vector};
use remit_shared::visible::Visible;
use tokenizers::{Tokenizer, TruncationParams};

use super::error::LoadError;
use super::files::{ModelFile, ModelFiles};

/// The rest of a longer text is not read.
const MAX_TOKENS: usize = 48;
const MAX_TEXT_CHARS: usize = 512;
/// Vectors are kept, so that a reload does not embed every tool and session again. It takes 1.5 KB each for MiniLM.
const MAX_REMEMBERED: usize = 16_384;

/// Kept for the next policy, which most often names the same model.
static LATEST: Mutex<Option<Arc<Encoder>>> = Mutex::new(None);

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub struct Encoder {
    files: ModelFiles,
    tokenizer: Tokenizer,
    bert: BertModel,
    remembered: Mutex<HashMap<Fingerprint, Vector>>,
}

impl Encoder {
    /// Reads the files, unless the last policy loaded has the same.
    pub(super) fn shared(files: ModelFiles) -> Result<Arc<Self>, LoadError> {
        let mut latest = lock(&LATEST);
        if let Some(encoder) = latest.clone().filter(|encoder| encoder.files == files) {
            return Ok(encoder);
        }
        let config = read(&files.config, config)?;
        let tokenizer = read(&files.tokenizer, |path| tokenizer(path, &config))?;
        let bert = read(&files.weights, |path| {
            let weights = VarBuilder::from_buffered_safetensors(std::fs::read(path)?, DType::F32, &Device::Cpu)?;
            Ok(BertModel::load(weights, &config)?)
        })?;
        let encoder = Arc::new(Self { files, tokenizer, bert, remembered: Mutex::default() });
        *latest = Some(encoder.clone());
        Ok(encoder)
    }

    /// The mean of the tokens' vectors, scaled to length 1.
    fn encode(&self, text: &str) -> Fallible<Vector> {
        let text: String = text.chars().take(MAX_TEXT_CHARS).collect();
        let tokens = Tensor::new(self.tokenizer.encode_fast(text, true)?.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let mean = self.bert.forward(&tokens, &tokens.zeros_like()?, None)?.mean(1)?.squeeze(0)?;
        let vector = mean.broadcast_div(&mean.sqr()?.sum_all()?.sqrt()?)?.to_vec1::<f32>()?;
        if !vector.iter().all(|number| number.is_finite()) {
            return Err("its output is not a number".into());
        }
        Ok(vector.into())
    }
}

impl Embed for Encoder {
    fn embed(&self, text: &str) -> Result<Vector, String> {
        let key = Fingerprint::of(&[text.as_bytes()]);
        if let Some(vector) = lock(&self.remembered).get(&key) {
            return Ok(vector.clone());
        }
        let vector = without_panic(|| self.encode(text))
            .inspect_err(|error| tracing::error!("the sentence model failed: {}", Visible(error)))?;
        let mut remembered = lock(&self.remembered);
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(key, vector.clone());
        Ok(vector)
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Encoder").field("files", &self.files).finish_non_exhaustive()
    }
}

fn config(path: &Path) -> Fallible<Config> {
    let config: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
    match config.get("model_type") {
        Some(kind) if kind != "bert" => Err(format!("its `model_type` is {kind}, and only \"bert\" can be run").into()),
        _ => Ok(serde_json::from_value(config)?),
    }
}

fn tokenizer(path: &Path, config: &Config) -> Fallible<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    if tokenizer.get_vocab_size(true) > config.vocab_size {
        return Err("it has more tokens than config.json says".into());
    }
    let truncation = TruncationParams { max_length: MAX_TOKENS, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
    Ok(tokenizer)
}

fn read<T>(file: &ModelFile, read: impl FnOnce(&Path) -> Fallible<T>) -> Result<T, LoadError> {
    without_panic(|| read(&file.path)).map_err(|error| LoadError {
        cause: format!("{}: {error}", file.path.display()),
        advice: "replace the file, or name a BERT sentence model such as sentence-transformers/all-MiniLM-L6-v2",
    })
}

/// The libraries panic on some malformed models, which must not end the thread that reloads policies.
fn without_panic<T>(work: impl FnOnce() -> Fallible<T>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the model is malformed".into()));
    // With RUST_BACKTRACE set, a backtrace follows the first line.
    result.map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
