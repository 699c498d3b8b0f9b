//! What the variables ask for.

use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::TelemetryResourceDetector;
use opentelemetry_sdk::trace::{BatchConfig, BatchConfigBuilder, Sampler};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use wf_net::http::Clients;

use super::collector::Destination;
use super::variables::{Variable, Variables};

const DEFAULT_URL: &str = "http://localhost:4318/v1/traces";
const MAX_MILLIS: u32 = 3_600_000;
/// A busy worker fills the standard's 2,048 while one batch is under way.
const DEFAULT_QUEUE: u32 = 16_384;
/// The queue's room is taken at the start.
const MAX_SPANS: u32 = 1 << 20;
const SAMPLERS: [&str; 6] = [
    "always_on",
    "always_off",
    "traceidratio",
    "parentbased_always_on",
    "parentbased_always_off",
    "parentbased_traceidratio",
];

pub(super) struct Settings {
    pub(super) destination: Destination,
    pub(super) batches: BatchConfig,
    pub(super) sampler: Sampler,
    pub(super) resource: Resource,
    /// Whether `traceparent` is taken and passed on.
    pub(super) propagates: bool,
}

impl Settings {
    /// `None` unless they ask for spans to be sent.
    pub(super) fn read(variables: &Variables) -> Result<Option<Self>, String> {
        let Some(url) = url(variables)? else { return Ok(None) };
        choice(variables.of_exporter("PROTOCOL"), &["http/protobuf"])?;
        // The library reads this one itself.
        choice(variables.of_exporter("COMPRESSION"), &["gzip", "none"])?;
        let destination = Destination {
            client: clients(variables)?.client(&url).map_err(|cause| format!("spans cannot be sent: {cause}"))?.clone(),
            headers: variables.of_exporter("HEADERS").map(headers).transpose()?.unwrap_or_default(),
            timeout: millis(variables.of_exporter("TIMEOUT"), 10_000)?,
            url,
        };
        Ok(Some(Self {
            destination,
            batches: batches(variables)?,
            sampler: sampler(variables)?,
            resource: resource(variables)?,
            propagates: propagates(variables)?,
        }))
    }
}

fn choice(variable: Option<Variable<'_>>, supported: &[&'static str]) -> Result<Option<&'static str>, String> {
    variable.map(|it| it.one_of(supported)).transpose()
}

fn millis(variable: Option<Variable<'_>>, default: u32) -> Result<Duration, String> {
    Ok(Duration::from_millis(variable.map_or(Ok(default), |it| it.number(1..=MAX_MILLIS))?.into()))
}

fn url(variables: &Variables) -> Result<Option<Url>, String> {
    if choice(variables.get("OTEL_SDK_DISABLED"), &["true", "false"])? == Some("true") {
        return Ok(None);
    }
    let exporter = choice(variables.get("OTEL_TRACES_EXPORTER"), &["otlp", "none"])?;
    let parse = |it: Variable<'_>| wf_net::http::parse(it.value).map_err(|cause| it.error(cause));
    if exporter == Some("none") {
        Ok(None)
    } else if let Some(whole) = variables.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        parse(whole).map(Some)
    } else if let Some(base) = variables.get("OTEL_EXPORTER_OTLP_ENDPOINT") {
        Ok(Some(wf_net::http::under(&parse(base)?, ["v1", "traces"])))
    } else {
        exporter.map(|_| wf_net::http::parse(DEFAULT_URL)).transpose()
    }
}

fn clients(variables: &Variables) -> Result<Clients, String> {
    let mut clients = Clients::default();
    if let Some(authorities) = variables.of_exporter("CERTIFICATE") {
        clients.trust(&authorities.file()?).map_err(|cause| authorities.error(cause))?;
    }
    match (variables.of_exporter("CLIENT_CERTIFICATE"), variables.of_exporter("CLIENT_KEY")) {
        (Some(certificate), Some(key)) => {
            let both = [certificate.file()?, key.file()?].join(&b'\n');
            clients.identify(&both).map_err(|cause| certificate.error(cause))?;
        }
        (Some(alone), None) | (None, Some(alone)) => {
            return Err(alone.error("a client needs both …_CLIENT_CERTIFICATE and …_CLIENT_KEY"));
        }
        (None, None) => {}
    }
    Ok(clients)
}

fn headers(variable: Variable<'_>) -> Result<HeaderMap, String> {
    let header =
        |(name, value): (String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    let headers: Option<HeaderMap> = variable.pairs()?.into_iter().map(header).collect();
    headers.ok_or_else(|| variable.error("it holds a name or a value that no HTTP header can have"))
}

fn batches(variables: &Variables) -> Result<BatchConfig, String> {
    let spans = |name, default| variables.get(name).map_or(Ok(default), |it| it.number(1..=MAX_SPANS));
    Ok(BatchConfigBuilder::default()
        .with_max_queue_size(spans("OTEL_BSP_MAX_QUEUE_SIZE", DEFAULT_QUEUE)? as usize)
        .with_max_export_batch_size(spans("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512)? as usize)
        .with_scheduled_delay(millis(variables.get("OTEL_BSP_SCHEDULE_DELAY"), 5_000)?)
        .build())
}

fn sampler(variables: &Variables) -> Result<Sampler, String> {
    let name = choice(variables.get("OTEL_TRACES_SAMPLER"), &SAMPLERS)?.unwrap_or("parentbased_always_on");
    let ratio = |it: Variable<'_>| {
        let ratio = it.value.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
        ratio.ok_or_else(|| it.error(format!("`{}` is not a number from 0 to 1", it.value)))
    };
    let for_roots = name.strip_prefix("parentbased_");
    let sampler = match for_roots.unwrap_or(name) {
        "always_on" => Sampler::AlwaysOn,
        "always_off" => Sampler::AlwaysOff,
        _ => Sampler::TraceIdRatioBased(variables.get("OTEL_TRACES_SAMPLER_ARG").map_or(Ok(1.0), ratio)?),
    };
    Ok(if for_roots.is_some() { Sampler::ParentBased(Box::new(sampler)) } else { sampler })
}

/// Each step overrides those before it.
fn resource(variables: &Variables) -> Result<Resource, String> {
    let given = variables.get("OTEL_RESOURCE_ATTRIBUTES").map(Variable::pairs).transpose()?.unwrap_or_default();
    let name = variables.get("OTEL_SERVICE_NAME").map(|it| KeyValue::new("service.name", it.value.to_owned()));
    Ok(Resource::builder_empty()
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_service_name("wf")
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_attributes(given.into_iter().map(|(name, value)| KeyValue::new(name, value)))
        .with_attributes(name)
        .build())
}

/// `baggage` is in the standard's default, so it is no error. It is never passed on, since it can hold anything.
fn propagates(variables: &Variables) -> Result<bool, String> {
    let Some(list) = variables.get("OTEL_PROPAGATORS") else { return Ok(true) };
    let names: Result<Vec<_>, _> = list.items().map(|it| it.one_of(&["tracecontext", "baggage", "none"])).collect();
    Ok(names?.contains(&"tracecontext"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destination(given: &[(&str, &str)]) -> Option<String> {
        let variables = Variables::of(given.iter().map(|(name, value)| (name.into(), value.into())));
        url(&variables).unwrap().map(String::from)
    }

    #[test]
    fn spans_go_to_the_default_address_only_if_export_is_asked_for() {
        let (base, whole) = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT");
        assert_eq!(destination(&[]), None);
        assert_eq!(destination(&[("OTEL_SERVICE_NAME", "shop"), ("OTEL_EXPORTER_OTLP_HEADERS", "a=b")]), None);
        assert_eq!(destination(&[(base, " "), (whole, ""), ("OTEL_SDK_DISABLED", "false")]), None);
        assert_eq!(destination(&[("OTEL_TRACES_EXPORTER", "OTLP")]).unwrap(), "http://localhost:4318/v1/traces");
        assert_eq!(destination(&[(base, "https://c.example/a/")]).unwrap(), "https://c.example/a/v1/traces");
        assert_eq!(
            destination(&[(base, "http://a.example"), (whole, "http://b.example")]).unwrap(),
            "http://b.example/"
        );
    }
}
