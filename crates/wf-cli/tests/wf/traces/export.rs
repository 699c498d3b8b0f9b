//! The `OTEL_*` variables, and collectors that fail.

use super::*;
use crate::support::{Exit, eventually, reached, refund, small_refund};

/// One turn that calls a tool. Gives the `traceparent` that the tool got.
fn run(mut wf: Command, variables: &[(&str, &str)]) -> Option<String> {
    let tools = Mock::shop();
    let mut wf = Lines::spawn(wf.envs(variables.iter().copied()).args(["run", refund(), "--json"]).args(tools.flag()));
    let mut input = small_refund("s");
    input["traceparent"] = TRACEPARENT.into();
    assert_eq!(reached(&wf.send(input)), "confirm");
    wf.finish();
    tools.all()[0].headers.get("traceparent").cloned()
}

#[test]
fn nothing_is_sent_or_passed_on_unless_it_is_asked_for() {
    assert_eq!(run(Deployment::new().command(), &[]), None);
    for off in [("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")] {
        let (deployment, collector) = (Deployment::new(), Collector::new());
        assert_eq!(run(collector.command(&deployment), &[off, ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]), None);
        assert_eq!(collector.0.count(), 0);
    }
}

#[test]
fn the_variables_say_where_spans_go_and_whose_they_are() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let variables = [
        ("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20YTpi==, x-team = shop"),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", ""),
        ("OTEL_RESOURCE_ATTRIBUTES", "deployment.environment.name=eu%2Cwest,service.name=loses"),
        ("OTEL_SERVICE_NAME", "refunds"),
        ("OTEL_PROPAGATORS", "tracecontext,baggage"),
    ];
    assert!(run(collector.command(&deployment), &variables).is_some());
    let sent = &collector.0.requests("v1/traces")[0].headers;
    let headers = ["authorization", "x-team", "content-type"].map(|name| &sent[name]);
    assert_eq!(headers, ["Basic YTpi==", "shop", "application/x-protobuf"]);
    let resource = |collector: &Collector| attributes(&collector.batches()[0].resource.as_ref().unwrap().attributes);
    let keys = ["service.name", "deployment.environment.name", "service.version"];
    assert_eq!(keys.map(|key| resource(&collector)[key].clone()), ["refunds", "eu,west", env!("CARGO_PKG_VERSION")]);

    let (deployment, unused, collector) = (Deployment::new(), Collector::new(), Collector::new());
    let whole = format!("{}/own/path", collector.0.url);
    let variables = [
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &*whole),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf"),
        ("OTEL_PROPAGATORS", "none"),
    ];
    assert_eq!(run(unused.command(&deployment), &variables), None);
    assert_eq!((unused.0.count(), &*collector.0.all()[0].path), (0, "own/path"));
    assert_eq!((&resource(&collector)["service.name"], &*collector.only("turn").parent), (&json!("wf"), ""));

    let (deployment, collector) = (Deployment::new(), Collector::new());
    run(collector.command(&deployment), &[("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")]);
    let sent = &collector.0.all()[0];
    assert_eq!((&*sent.headers["content-encoding"], &sent.body[..2]), ("gzip", &[0x1f, 0x8b][..]));
}

#[test]
fn the_sampler_decides_and_tools_are_told() {
    for (sampler, ratio, is_sampled) in [
        ("always_off", "1", false),
        ("traceidratio", "0", false),
        ("traceidratio", "1.0", true),
        ("parentbased_traceidratio", "0", true),
    ] {
        let (deployment, collector) = (Deployment::new(), Collector::new());
        let variables = [("OTEL_TRACES_SAMPLER", sampler), ("OTEL_TRACES_SAMPLER_ARG", ratio)];
        let passed = run(collector.command(&deployment), &variables).unwrap();
        assert_eq!((collector.0.count() > 0, passed.ends_with("-01")), (is_sampled, is_sampled), "{sampler} {ratio}");
    }
}

#[test]
fn a_value_that_cannot_be_honoured_is_named_without_its_key_and_only_turns_tracing_off() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    deployment.write("empty.pem", "");
    for (name, value, cause) in [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", "`grpc` is not supported; use http/protobuf"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json", "`http/json` is not supported"),
        ("OTEL_TRACES_EXPORTER", "zipkin", "`zipkin` is not supported; use otlp or none"),
        ("OTEL_SDK_DISABLED", "1", "`1` is not supported; use true or false"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "ana:hunter2@127.0.0.1", "the URL must start with http://"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "Bearer hunter2", "it must be NAME=VALUE pairs"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "key=hunter2%0A", "it holds a name or a value that no HTTP header can have"),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "5s", "`5s` is not a whole number from 1 to 3600000"),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "zstd", "`zstd` is not supported"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "absent.pem", "cannot read absent.pem"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "empty.pem", "it holds no certificate"),
        ("OTEL_EXPORTER_OTLP_CLIENT_KEY", "empty.pem", "a client needs both"),
        ("OTEL_RESOURCE_ATTRIBUTES", "eu", "it must be NAME=VALUE pairs"),
        ("OTEL_TRACES_SAMPLER", "xray", "`xray` is not supported; use always_on or"),
        ("OTEL_TRACES_SAMPLER_ARG", "10", "`10` is not a number from 0 to 1"),
        ("OTEL_PROPAGATORS", "tracecontext,b3", "`b3` is not supported"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "99999999999", "`99999999999` is not a whole number"),
    ] {
        let mut wf = collector.command(&deployment);
        wf.env("OTEL_TRACES_SAMPLER", "traceidratio").env(name, value);
        let exit = Exit::of(wf.args(["run", refund(), "--say", "hi"]));
        assert!(!exit.err.contains("hunter2"), "{exit:?}");
        assert!(exit.err.contains(&format!("tracing is off: {name}: {cause}")), "{exit:?}");
        assert!(exit.ok().starts_with("Hello"));
    }
    assert_eq!(collector.0.count(), 0);
}

fn worker_sending_to(deployment: &Deployment, url: &str, variables: &[(&str, &str)]) -> Service {
    let mut wf = deployment.command();
    wf.env("OTEL_EXPORTER_OTLP_ENDPOINT", url).env("OTEL_BSP_SCHEDULE_DELAY", "1").envs(variables.iter().copied());
    Service::spawn(wf.args(["run", refund()]))
}

#[test]
fn a_collector_that_hangs_holds_up_no_turn_and_no_exit_and_spans_beyond_the_queue_are_dropped() {
    let (deployment, collector) = (Deployment::new(), Mock::answering(&[Answer::Hang]));
    let variables = [("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000"), ("OTEL_BSP_MAX_QUEUE_SIZE", "4")];
    let service = worker_sending_to(&deployment, &collector.url, &variables);
    service.send(small_refund("s"));
    collector.wait_for("v1/traces", 1);
    for index in 0..10 {
        assert_eq!(reached(&service.send(small_refund(&format!("s{index}")))), "confirm");
    }
    let log = service.stop();
    assert!(log.contains("queue full") && log.contains("the last spans did not reach the collector"), "{log}");
    assert_eq!(collector.count(), 1);
}

#[test]
fn a_collector_that_fails_is_logged_once_and_gets_later_spans() {
    for (answer, cause) in [
        (Answer::status(401), "HTTP 401"),
        (Answer::Redirect(307, "/elsewhere"), "HTTP 307"),
        (Answer::Close, "connection closed"),
        (Answer::Hang, "no answer in time"),
    ] {
        let deployment = Deployment::new();
        let collector = Collector(Mock::answering(&[answer.clone(), answer, Answer::status(200)]));
        let service = worker_sending_to(&deployment, &collector.0.url, &[("OTEL_EXPORTER_OTLP_TIMEOUT", "1000")]);
        for count in 1..=3 {
            assert_eq!(reached(&service.send(small_refund(&format!("s{count}")))), "confirm");
            collector.0.wait_for("v1/traces", count);
        }
        let log = service.stop();
        assert_eq!(log.matches("does not take spans").count(), 1, "{log}");
        assert!(log.contains(&format!("the collector at {} does not take spans: {cause}", collector.0.url)), "{log}");
        assert!(collector.0.requests("elsewhere").is_empty());
    }
}

#[test]
fn a_collector_that_is_not_there_fails_no_turn() {
    // It is bound, so that the port stays this test's, and does not listen.
    let (deployment, socket) = (Deployment::new(), tokio::net::TcpSocket::new_v4().unwrap());
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let service = worker_sending_to(&deployment, &format!("http://ana:hunter2@{}", socket.local_addr().unwrap()), &[]);
    service.send(small_refund("s"));
    eventually(|| service.log().contains("does not take spans").then_some(()));
    assert_eq!(reached(&service.send(small_refund("t"))), "confirm");
    assert!(!service.stop().contains("hunter2"));
}
