//! Whom a connection to PostgreSQL trusts, and which certificate it shows.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::postgres::{Error, failed};

/// The paths that a URL names.
#[derive(Default)]
pub(super) struct Files {
    pub(super) root: Option<String>,
    pub(super) certificate: Option<String>,
    pub(super) key: Option<String>,
}

/// A self-signed certificate calls itself an authority, and the library takes no such one from a server.
/// If it is the very one in `sslrootcert`, the server only has to show that it holds its key.
#[derive(Debug)]
struct RootsOrSelf {
    roots: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for RootsOrSelf {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.roots.iter().any(|root| root == own) {
            return Ok(ServerCertVerified::assertion());
        }
        self.usual.verify_server_cert(own, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, own, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, own, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

fn certificates(option: &str, path: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(failed(format_args!("{option} {path}: it holds no certificate in PEM"))),
        read => read.map_err(|cause| failed(format_args!("{option} {path}: {cause}"))),
    }
}

/// Without `files`, it is for a connection that does not use it.
pub(super) fn connector(files: Option<Files>) -> Result<MakeRustlsConnect, Error> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().map_err(failed)?;
    let Some(files) = files else {
        return Ok(MakeRustlsConnect::new(
            builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth(),
        ));
    };
    let builder = match files.root.filter(|it| it != "system") {
        None => builder.with_platform_verifier().map_err(failed)?,
        Some(path) => {
            let (roots, mut store) = (certificates("sslrootcert", &path)?, RootCertStore::empty());
            for root in &roots {
                store.add(root.clone()).map_err(|cause| failed(format_args!("sslrootcert {path}: {cause}")))?;
            }
            let usual = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build();
            let verifier = RootsOrSelf { roots, usual: usual.map_err(failed)? };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
    };
    Ok(MakeRustlsConnect::new(match (files.certificate, files.key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(path)) => {
            let unreadable = |cause: &dyn std::fmt::Display| failed(format_args!("sslkey {path}: {cause}"));
            let key = PrivateKeyDer::from_pem_file(&path).map_err(|it| unreadable(&it))?;
            let key = provider.key_provider.load_private_key(key).map_err(|it| unreadable(&it))?;
            // The server judges the certificate: PostgreSQL's own recipe makes one of a version that rustls can't read.
            let own = CertifiedKey::new(certificates("sslcert", &certificate)?, key);
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own)))
        }
        _ => return Err(failed("sslcert and sslkey go together")),
    }))
}
