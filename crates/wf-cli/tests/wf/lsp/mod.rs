//! `wf lsp`, driven as an editor drives it. `.ci/editors` tests it in Neovim.

mod editor;

mod any_text;
mod completion;
mod diagnostics;
mod formatting;
mod navigation;
mod rename;
mod shipped;
