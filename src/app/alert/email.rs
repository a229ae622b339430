//! Sends an alert by SMTP, as plain text.

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::{self, AsyncSmtpTransportBuilder};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::message::Message;
use crate::domain::report::Failure;
use crate::domain::words::excerpt;
use crate::store::config::{Config, Email, MailSecurity};
use crate::store::secrets::{self, Redactor};
use crate::store::workspace::Workspace;
use crate::sys::http;

type Transport = AsyncSmtpTransport<Tokio1Executor>;

const LONGEST_SUBJECT: usize = 150;
/// The port on which a server speaks TLS from the start.
const TLS_PORT: u16 = 465;

#[derive(Debug, thiserror::Error)]
pub enum EmailError {
    #[error("`server` must be a host, or host:port")]
    BadServer,
    #[error("`username` and `password_secret` go together")]
    HalfALogin,
    #[error("with `security: none` the password would cross the network as it is")]
    BarePassword,
    #[error("{0}")]
    Secret(Box<Failure>),
    #[error(transparent)]
    Unbuildable(#[from] lettre::error::Error),
    #[error("{words}")]
    Server { words: String, is_permanent: bool },
    #[error("the server did not answer")]
    NoAnswer,
}

impl EmailError {
    pub fn is_rejection(&self) -> bool {
        matches!(self, Self::Server { is_permanent, .. } if *is_permanent)
    }

    /// A server may quote the password that it has turned down.
    fn of_server(error: &smtp::Error, secrets: &Redactor) -> Self {
        Self::Server {
            words: secrets.text(&error.to_string()),
            is_permanent: error.is_permanent(),
        }
    }
}

pub async fn send(
    settings: &Email,
    to: &Mailbox,
    message: &Message,
    config: &Config,
    workspace: &Workspace,
) -> Result<(), EmailError> {
    let mut secrets = Redactor::default();
    let mut transport = transport(settings)?;
    match (&settings.username, &settings.password_secret) {
        (Some(username), Some(name)) => {
            let password = secrets::find(name, workspace.root(), config).await;
            let password = password.map_err(EmailError::Secret)?;
            secrets.add(&password);
            transport = transport.credentials(Credentials::new(username.clone(), password));
        }
        (None, None) => {}
        _ => return Err(EmailError::HalfALogin),
    }

    let transport: Transport = transport.build();
    let sent = transport.send(letter(settings, to, message)?).await;
    sent.map_err(|error| EmailError::of_server(&error, &secrets))?;
    Ok(())
}

fn letter(
    settings: &Email,
    to: &Mailbox,
    message: &Message,
) -> Result<lettre::Message, EmailError> {
    let subject = excerpt(&message.headline, LONGEST_SUBJECT);
    let builder = lettre::Message::builder()
        .from(settings.from.clone())
        .to(to.clone())
        .subject(format!("[retread] {subject}"))
        .message_id(None)
        .header(ContentType::TEXT_PLAIN);
    Ok(builder.body(format!("{}\n\n{}\n", message.headline, message.details))?)
}

/// Unless the settings say otherwise, only a server on this machine is spoken to without TLS.
fn transport(settings: &Email) -> Result<AsyncSmtpTransportBuilder, EmailError> {
    let url = Url::parse(&format!("smtp://{}", settings.server)).ok();
    let url = url.filter(|url| url.path().is_empty() && url.username().is_empty());
    let url = url.ok_or(EmailError::BadServer)?;
    let host = url.host_str().ok_or(EmailError::BadServer)?;
    let host = host.trim_matches(['[', ']']);
    let is_local = http::is_local(&url);

    let security = settings.security.unwrap_or(match url.port() {
        Some(TLS_PORT) => MailSecurity::Tls,
        _ if is_local => MailSecurity::None,
        _ => MailSecurity::Starttls,
    });
    let builder = match security {
        MailSecurity::Tls => Transport::relay(host),
        MailSecurity::Starttls => Transport::starttls_relay(host),
        MailSecurity::None if settings.username.is_some() && !is_local => {
            return Err(EmailError::BarePassword);
        }
        MailSecurity::None => Ok(Transport::builder_dangerous(host)),
    };

    let builder = builder.map_err(|error| EmailError::of_server(&error, &Redactor::default()))?;
    Ok(match url.port() {
        Some(port) => builder.port(port),
        None => builder,
    })
}
