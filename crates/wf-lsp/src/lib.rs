//! `wf lsp`: the Language Server Protocol on stdio. Names, types and errors all come from wf-lang's compiler.

mod completion;
mod context;
mod diagnostics;
mod documents;
mod formatting;
mod functions;
mod hover;
mod navigation;
mod project;
mod proof;
mod protocol;
mod rename;
mod roots;
mod server;
mod text;
mod workspace;

pub use server::serve;
