//! `command`: a shell command line. It is not parsed, so no pattern can be compared with it.

use super::{Place, Protected};
use crate::Text;

#[derive(Clone, Debug)]
pub struct Command(Text);

impl Command {
    pub(super) fn read(text: &Text, _place: &Place) -> Result<Self, &'static str> {
        Ok(Self(text.clone()))
    }

    pub(super) fn identity(&self) -> Text {
        self.0.clone()
    }

    pub(super) fn reaches(&self, protected: &Protected, _recursive: bool) -> bool {
        protected.paths.iter().any(|path| self.0.contains(path.as_str()))
    }
}
