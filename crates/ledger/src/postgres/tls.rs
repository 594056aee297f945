//! Which certificates of a server are believed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::LedgerError;
use crate::error::Result;

pub(super) enum Trust {
    /// The system's roots. Anyone can get a certificate from them, so it must name the host.
    System,
    /// The roots in `sslrootcert`. As with psql, only `verify-full` needs the host to be named.
    File { path: PathBuf, checks_host: bool },
}

impl Trust {
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect> {
        let Self::File { path, checks_host } = self else {
            return system_connector();
        };
        let verifier = FileVerifier::read(path, *checks_host).map_err(|cause| {
            LedgerError::Database(format!("`sslrootcert` {}: {cause}", path.display()))
        })?;
        let config = ClientConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|cause| LedgerError::Database(cause.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        Ok(MakeRustlsConnect::new(config))
    }
}

fn system_connector() -> Result<MakeRustlsConnect> {
    static TLS: LazyLock<Option<MakeRustlsConnect>> = LazyLock::new(|| {
        MakeRustlsConnect::with_native_certs()
            .ok()
            .map(|(tls, _)| tls)
    });
    TLS.clone()
        .ok_or_else(|| LedgerError::Database("the system has no root certificates".to_owned()))
}

#[derive(Debug)]
struct FileVerifier {
    roots: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
    checks_host: bool,
}

impl FileVerifier {
    fn read(path: &Path, checks_host: bool) -> Result<Self, Box<dyn std::error::Error>> {
        let roots = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
        if roots.is_empty() {
            return Err("it holds no certificate in PEM".into());
        }
        let mut store = RootCertStore::empty();
        for root in &roots {
            store.add(root.clone())?;
        }
        let provider = Arc::new(default_provider());
        Ok(Self {
            roots,
            chains: WebPkiServerVerifier::builder_with_provider(Arc::new(store), provider)
                .build()?,
            checks_host,
        })
    }

    /// Whether psql would overlook this objection to a certificate.
    fn overlooks(&self, objection: &CertificateError, certificate: &CertificateDer<'_>) -> bool {
        match objection {
            // The name is looked at only once the chain holds.
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                true
            }
            // A self-signed certificate is often marked as an authority's, which rustls objects
            // to in a server, after it has checked the dates.
            CertificateError::Other(_) => self.roots.contains(certificate),
            _ => false,
        }
    }
}

impl ServerCertVerifier for FileVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let chain = self
            .chains
            .verify_server_cert(certificate, intermediates, host, ocsp, now);
        match chain {
            Ok(_) => {}
            Err(rustls::Error::InvalidCertificate(why)) if self.overlooks(&why, certificate) => {}
            Err(error) => return Err(error),
        }
        if self.checks_host {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
