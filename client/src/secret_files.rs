//! The names that files of secrets usually have. An adapter does not know the policy, and cannot send every name.

use std::path::Path;

const NAMES: &[&str] = &["auth.json", "kubeconfig", "oauth_creds.json", "secret", "secrets", "shadow"];
const STARTS: &[&str] =
    &["client_secret", "credentials", "id_", "secret.", "secrets.", "service-account", "serviceaccount"];
const ENDINGS: &[&str] = &[
    ".env",
    ".jks",
    ".kdbx",
    ".key",
    ".keystore",
    ".p12",
    ".p8",
    ".pem",
    ".pfx",
    ".ppk",
    ".tfstate",
    ".tfstate.backup",
    ".tfvars",
    ".tfvars.json",
];
/// Every file beneath one of these counts.
const FOLDERS: &[&str] = &[
    ".aws",
    ".azure",
    ".config/gcloud",
    ".config/gh",
    ".config/glab-cli",
    ".config/op",
    ".config/rclone",
    ".config/sops",
    ".docker",
    ".gnupg",
    ".kube",
    ".password-store",
    ".secrets",
    ".ssh",
    ".terraform.d",
    "Library/Keychains",
];
/// Code that deals with secrets has such names too.
const CODE: &[&str] = &["bash", "cjs", "go", "java", "js", "mjs", "py", "rb", "rs", "sh", "ts", "tsx", "zsh"];
/// Hidden files that most folders have, and that would crowd out the others.
const COMMON: &[&str] = &[".DS_Store", ".editorconfig", ".git", ".gitattributes", ".gitignore", ".gitkeep", ".keep"];

/// Whether the file is probably one of secrets.
pub fn is_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_code = name.rsplit_once('.').is_some_and(|(_, extension)| CODE.contains(&extension));
    let is_in = |folder: &Path| FOLDERS.iter().any(|it| folder.ends_with(it));
    [".env", ".dev.vars"].iter().any(|start| name.starts_with(start))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || !is_code && (NAMES.contains(&&*name) || STARTS.iter().any(|start| name.starts_with(start)))
        || may_be_in_such_a_folder(path) && path.ancestors().skip(1).any(is_in)
}

/// Whether a policy may well call the file a secret. That goes for most hidden files too.
pub fn may_be_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') && !COMMON.contains(&&*name) || is_secret(path)
}

/// It spares most of the files of a large search the comparison with each folder.
fn may_be_in_such_a_folder(path: &Path) -> bool {
    let text = path.to_string_lossy();
    FOLDERS.iter().any(|folder| text.contains(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_the_code_that_handles_them() {
        for name in [".env.local", "prod.ENV", ".dev.vars", "a.tfstate", "id_ed25519", "secrets.yaml", ".kube/a/config"]
        {
            assert!(is_secret(&Path::new("/app").join(name)), "{name}");
        }
        for name in ["secrets.rs", "credentials.ts", "id_map.py", "environment", "my.docker/run", ".gitignore"] {
            assert!(!may_be_secret(&Path::new("/app").join(name)), "{name}");
        }
        assert!(may_be_secret(Path::new("/app/.npmrc")));
    }
}
