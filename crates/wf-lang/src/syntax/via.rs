//! The ways to reach a tool, as they are declared.

use serde::Deserialize;

use super::{Digits, Table, Text};
use crate::{FormStyle, Method, Pages};

#[derive(Debug, Deserialize)]
#[serde(rename = "way to reach a tool", deny_unknown_fields)]
pub(crate) enum Via {
    Sql {
        db: Text,
        query: Option<Text>,
        file: Option<Text>,
    },
    Http {
        url: Text,
        #[serde(default)]
        method: Method,
        #[serde(default)]
        headers: Table<Text>,
        #[serde(default)]
        none_on: Vec<u16>,
        service: Option<Text>,
        body: Option<Text>,
        form: Option<FormStyle>,
        #[serde(default)]
        omit_none: bool,
        result: Option<Text>,
        pages: Option<Pages>,
    },
    Command {
        run: Vec<Text>,
        #[serde(default)]
        env: Table<Text>,
    },
    Mcp {
        server: Text,
        tool: Option<Text>,
        key: Option<Text>,
        #[serde(default)]
        errors_refuse: bool,
    },
    ReadFile {
        folder: Text,
    },
    WriteFile {
        folder: Text,
    },
    ListFiles {
        folder: Text,
    },
    Remember {
        memory: Text,
    },
    Recall {
        memory: Text,
        limit: Option<u32>,
    },
    Validate {
        memory: Text,
    },
    Forget {
        memory: Text,
    },
    Search {
        catalogue: Text,
        page: Option<u32>,
    },
    Inquire {
        catalogue: Text,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Success {
    pub at: Text,
    #[serde(default)]
    pub is: Vec<Digits>,
    #[serde(default)]
    pub refused: Vec<Digits>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of server", deny_unknown_fields)]
pub(crate) enum Server {
    Stdio {
        run: Vec<Text>,
        #[serde(default)]
        env: Table<Text>,
        at_once: Option<u32>,
    },
    Http {
        url: Text,
        #[serde(default)]
        headers: Table<Text>,
        service: Option<Text>,
        at_once: Option<u32>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Service {
    pub url: Text,
    #[serde(default)]
    pub headers: Table<Text>,
    pub auth: Option<Auth>,
    pub ca: Option<Text>,
    pub certificate: Option<Text>,
    pub key: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "way to sign in", deny_unknown_fields)]
pub(crate) enum Auth {
    Bearer {
        token: Text,
    },
    Basic {
        user: Text,
        password: Option<Text>,
    },
    ApiKey {
        header: Option<Text>,
        query: Option<Text>,
        value: Text,
    },
    OAuth2 {
        token_url: Text,
        client_id: Text,
        client_secret: Text,
        #[serde(default)]
        scopes: Vec<String>,
        #[serde(default)]
        params: Table<Text>,
        #[serde(default)]
        secret_in_body: bool,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Folder {
    pub path: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Memory {
    pub holds: Text,
    #[serde(default)]
    pub decay: Decay,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Decay {
    pub since_creation: Option<Digits>,
    pub since_validation: Option<Digits>,
}
