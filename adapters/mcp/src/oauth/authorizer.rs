//! Has the token for one server, and gets another when the server turns that down.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::header::HeaderValue;
use reqwest::{Client, Url};

use super::challenge::Challenge;
use super::discovery::discover;
use super::error::OAuthError;
use super::grants;
use super::tokens::{OAuth, TokenFile, Tokens};
use super::web::Web;

/// After a sign-in that came to nothing, a model that retries must not open page after page.
const QUIET_AFTER_FAILURE: Duration = Duration::from_secs(60);
/// A shorter text may stand in a result by chance.
const MIN_TOKEN_BYTES: usize = 8;

#[derive(Clone)]
pub struct Authorizer(Arc<Shared>);

struct Shared {
    web: Web,
    settings: OAuth,
    file: TokenFile,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    header: Option<HeaderValue>,
    /// Every one that this process has had.
    secrets: Vec<String>,
    failed_at: Option<Instant>,
}

/// What one request may still try. Each is tried once.
#[derive(Clone, Copy)]
pub struct Attempts {
    stored: bool,
    refresh: bool,
    sign_in: bool,
}

impl Attempts {
    pub fn new(may_sign_in: bool) -> Self {
        Self { stored: true, refresh: true, sign_in: may_sign_in }
    }
}

impl Authorizer {
    pub fn new(server: Url, client: Client, settings: OAuth) -> Self {
        let file = settings.file(&server);
        let shared = Shared { web: Web { client, server }, settings, file, state: Mutex::default() };
        shared.file.read().iter().for_each(|tokens| shared.adopt(tokens));
        Self(Arc::new(shared))
    }

    pub fn header(&self) -> Option<HeaderValue> {
        self.0.state().header.clone()
    }

    /// Whether there is now another token than the one that was `refused`.
    pub async fn renew(
        &self,
        refused: Option<&HeaderValue>,
        challenge: Challenge,
        left: &mut Attempts,
    ) -> Result<bool, OAuthError> {
        // A client may give its request up while the user signs in, or just as a refresh token is spent.
        let (shared, refused, mut attempts) = (self.0.clone(), refused.cloned(), *left);
        let task = tokio::spawn(async move { (shared.renew(refused, challenge, &mut attempts).await, attempts) });
        let renewed;
        (renewed, *left) = task.await.map_err(std::io::Error::other)?;
        renewed
    }

    pub fn without_tokens(&self, text: String) -> String {
        let hide =
            |text: String, secret: &String| if text.contains(secret) { text.replace(secret, "[token]") } else { text };
        self.0.state().secrets.iter().fold(text, hide)
    }
}

impl Shared {
    async fn renew(
        &self,
        refused: Option<HeaderValue>,
        challenge: Challenge,
        left: &mut Attempts,
    ) -> Result<bool, OAuthError> {
        // A server with no OAuth leaves nothing in the state folder.
        let mut found = None;
        if self.file.read().is_none() {
            found = if left.sign_in { discover(&self.web, &challenge).await? } else { None };
            if found.is_none() {
                return Ok(false);
            }
        }
        let _turn = self.file.lock().await?;
        let stored = self.file.read();
        stored.iter().for_each(|tokens| self.adopt(tokens));
        if stored.is_some() && self.state().header != refused && std::mem::take(&mut left.stored) {
            return Ok(true);
        }
        if let Some(tokens) = stored.clone().filter(|_| !challenge.wants_more && std::mem::take(&mut left.refresh))
            && let Some(refreshed) = grants::refresh(&self.web, tokens).await?
        {
            return self.keep(&refreshed);
        }
        if !std::mem::take(&mut left.sign_in) {
            return Ok(false);
        }
        if self.state().failed_at.is_some_and(|at| at.elapsed() < QUIET_AFTER_FAILURE) {
            return Err(OAuthError::NotSignedIn);
        }
        if found.is_none() {
            found = discover(&self.web, &challenge).await?;
        }
        let Some(found) = found else { return Ok(false) };
        let earlier = stored.map(|tokens| tokens.scopes).unwrap_or_default();
        if challenge.wants_more && challenge.scopes.iter().all(|scope| earlier.contains(scope)) {
            return Ok(false);
        }
        let signed_in = grants::sign_in(&self.web, &self.settings, found, [earlier, challenge.scopes].concat()).await;
        (self.state().failed_at, left.refresh) = (signed_in.is_err().then(Instant::now), false);
        self.keep(&signed_in?)
    }

    fn keep(&self, tokens: &Tokens) -> Result<bool, OAuthError> {
        self.adopt(tokens);
        self.file.write(tokens)?;
        Ok(true)
    }

    fn adopt(&self, tokens: &Tokens) {
        let mut state = self.state();
        state.header = format!("Bearer {}", tokens.access).parse().ok();
        state.header.iter_mut().for_each(|header| header.set_sensitive(true));
        let secrets = [&tokens.access].into_iter().chain(&tokens.refresh).chain(&tokens.client.secret);
        // JSON may escape a slash.
        for secret in
            secrets.filter(|it| it.len() >= MIN_TOKEN_BYTES).flat_map(|it| [it.clone(), it.replace('/', "\\/")])
        {
            if !state.secrets.contains(&secret) {
                state.secrets.push(secret);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
