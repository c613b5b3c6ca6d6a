//! The dashboard's pages, and who may see them. What they show comes from a [`Source`].

mod gate;
mod pages;

use std::{collections::HashMap, net::SocketAddr, str::FromStr, sync::Arc};

use mr_http::{Request, Response, Server, StatusCode, header};
use mr_plan::{Cause, Failure, Result};
use serde_json::{Value, json};

use crate::gate::Gate;

/// Nothing inline, nothing from elsewhere, and no way for a script to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

pub struct Dashboard {
    server: Server,
    gate: Gate,
}

/// Answers the pages' requests for `api/TOPIC?QUERY`.
pub trait Source: Send + Sync + 'static {
    fn answer(&self, topic: &str, query: &Query) -> impl Future<Output = Result<Value>> + Send;
}

pub struct Query(HashMap<String, String>);

impl Dashboard {
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let server = Server::bind(address)?;
        Ok(Self { gate: Gate::new(server.address), server })
    }

    /// Whoever has it may see all that the source tells.
    pub fn link(&self) -> String {
        self.gate.link()
    }

    pub async fn serve(self, source: impl Source) -> Failure {
        let shared = Arc::new((self.gate, source));
        let answer = move |request| {
            let shared = shared.clone();
            async move {
                respond(&shared.0, &shared.1, request)
                    .await
                    .with(header::CONTENT_SECURITY_POLICY, POLICY)
                    .with(header::REFERRER_POLICY, "no-referrer")
            }
        };
        self.server.serve(answer).await
    }
}

impl Query {
    /// Empty if it is not given.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// 0 if it is not given.
    pub fn number(&self, name: &str) -> Result<usize> {
        let number = self.0.get(name).map_or(Ok(0), |text| usize::from_str(text));
        number.map_err(|_| Failure::usage(format!("`{name}` must be a whole number")))
    }
}

async fn respond(gate: &Gate, source: &impl Source, request: Request) -> Response {
    let pairs = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let query = Query(pairs.into_owned().collect());
    let path = match gate.admit(&request, query.text("secret")) {
        Ok(path) => path,
        Err(response) => return *response,
    };
    let Some(topic) = path.strip_prefix("api/") else { return pages::find(path) };
    let (status, body) = match source.answer(topic, &query).await {
        Ok(value) => (StatusCode::OK, value),
        Err(failure) => {
            let status = match failure.cause {
                Cause::Usage | Cause::Job => StatusCode::BAD_REQUEST,
                _ => StatusCode::SERVICE_UNAVAILABLE,
            };
            (status, json!({ "message": failure.message, "hint": failure.hint }))
        }
    };
    Response::new(status, "application/json", body.to_string())
}
