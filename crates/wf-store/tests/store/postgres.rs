//! What only a shared journal has: holding, leases, and commits whose answer is lost. `.ci/servers` starts the server.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use wf_net::postgres::{Pool, Server};
use wf_store::{Append, Charge, Holder, Marks, PostgresStore, Sharing, Span, Store, StoreError, Tip};

use crate::support::{marked, masters, payload, record};

async fn sql(url: &str, statement: &str) {
    Pool::new(Server::parse(url).unwrap(), 1).query(statement, &[], Duration::from_secs(60)).await.unwrap();
}

/// The variable's URL, with a new database in it.
async fn database(variable: &str) -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let url = std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run .ci/servers"));
    let name = format!("store_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    sql(&url, &format!("create database {name}")).await;
    url.replace("/postgres?", &format!("/{name}?"))
}

pub(crate) async fn fresh(variable: &str, folder: &Path) -> PostgresStore {
    PostgresStore::open(&database(variable).await, true, folder.join("journal.redb"), &Default::default())
        .await
        .unwrap()
}

async fn open(url: &str) -> PostgresStore {
    PostgresStore::open(url, true, "unused".into(), &Default::default()).await.unwrap()
}

fn intent(session: &str, position: u64) -> Append {
    marked(session, position, Marks { open_intent: true, deadline: Some(1), ..Marks::default() })
}

async fn holder(store: &PostgresStore) -> Holder {
    store.look("s".into(), None).await.unwrap().holder
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_is_migrated_once_by_workers_that_start_together_and_refuses_a_newer_format() {
    let url = database("POSTGRES_URL").await;
    let refusal = async |may_be_made| {
        PostgresStore::open(&url, may_be_made, "".into(), &Default::default()).await.err().unwrap().to_string()
    };
    assert!(refusal(false).await.contains("there is none"));
    let starts: JoinSet<_> = (0..8).map(|_| url.clone()).map(|url| async move { open(&url).await }).collect();
    for (position, store) in (0..).zip(starts.join_all().await) {
        store.append(record("s", position)).await.unwrap();
    }
    sql(&url, "insert into wf_schema values (3)").await;
    assert!(refusal(true).await.contains("the newer format 3"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_lets_only_the_holder_append_and_only_while_its_lease_lasts() {
    let (url, fenced) = (database("POSTGRES_URL").await, Err(StoreError::Fenced { session: "s".into() }));
    let (one, other) = (open(&url).await, open(&url).await);
    one.append(intent("s", 0)).await.unwrap();
    assert_eq!((holder(&one).await, holder(&other).await), (Holder::Us, Holder::Another));
    assert_eq!((other.append(record("s", 1)).await, other.claim("s".into()).await), (fenced.clone(), Ok(false)));
    assert_eq!((other.due(9, 9).await, other.open_intents().await), (Ok(vec![]), Ok(vec![])));
    assert_eq!((one.take_duty("d").await, other.take_duty("d").await), (Ok(true), Ok(false)));

    sql(&url, "update wf_workers set expires = now() where id = 1").await;
    assert_eq!(one.append(record("s", 1)).await, fenced);
    assert_eq!((holder(&other).await, other.open_intents().await), (Holder::Gone, Ok(vec!["s".into()])));
    assert_eq!((other.claim("s".into()).await, other.take_duty("d").await), (Ok(true), Ok(true)));
    assert_eq!(one.append(record("s", 1)).await, fenced);
    other.release("s".into()).await.unwrap();
    assert_eq!((holder(&one).await, one.claim("s".into()).await), (Holder::Gone, Ok(true)));
    one.append(record("s", 1)).await.unwrap();
    assert_eq!(holder(&other).await, Holder::Nobody);

    one.append(intent("s", 2)).await.unwrap();
    one.close().await.unwrap();
    assert_eq!(holder(&other).await, Holder::Gone);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_erases_only_what_is_held_and_notices_a_session_that_is_begun_again() {
    let (store, tip) = (open(&database("POSTGRES_URL").await).await, Tip::of(0, &payload("s", 0)));
    let news = async || store.look("s".into(), Some(tip)).await.unwrap().records.map(|it| it.len());
    store.append(record("s", 0)).await.unwrap();
    assert_eq!(news().await, None);
    store.append(record("held", 0)).await.unwrap();
    assert_eq!(store.claim("held".into()).await, Ok(true));
    // As for a worker that stalled, and lost its claim.
    assert!(store.erase(vec!["held".into(), "s".into()]).await.is_err());
    assert_eq!(store.names(None, 9).await.unwrap().len(), 2);
    assert_eq!(store.claim("s".into()).await, Ok(true));
    store.erase(vec!["s".into()]).await.unwrap();
    assert_eq!(news().await, Some(0));
    store.append(Append { payload: b"another".to_vec(), ..record("s", 0) }).await.unwrap();
    assert_eq!(news().await, Some(1));
    assert!(store.append(Append { follows: Some(tip.digest), ..record("s", 1) }).await.is_err());
}

/// Gives the URL through it. After each increase of `cuts`, every connection is closed in place of its next answer.
async fn relay(url: &str, cuts: Arc<AtomicUsize>) -> String {
    let port = url.split_once("@localhost:").unwrap().1.split_once('/').unwrap().0.to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let relayed = url.replace(&format!(":{port}/"), &format!(":{}/", listener.local_addr().unwrap().port()));
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut server, cuts) = (TcpStream::connect(format!("127.0.0.1:{port}")).await.unwrap(), cuts.clone());
            tokio::spawn(async move {
                let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
                    (client.split(), server.split());
                let (born, mut bytes) = (cuts.load(Ordering::SeqCst), [0; 4096]);
                let answers = async {
                    while let Ok(read @ 1..) = from_server.read(&mut bytes).await
                        && cuts.load(Ordering::SeqCst) == born
                        && to_client.write_all(&bytes[..read]).await.is_ok()
                    {}
                };
                tokio::select! { _ = tokio::io::copy(&mut from_client, &mut to_server) => {}, () = answers => {} }
            });
        }
    });
    relayed
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_applies_a_commit_once_though_its_answer_was_lost() {
    let cuts = Arc::new(AtomicUsize::new(0));
    let store = open(&relay(&database("POSTGRES_URL").await, cuts.clone()).await).await;
    store.append(intent("s", 0)).await.unwrap();
    cuts.fetch_add(1, Ordering::SeqCst);
    let charge = store.charge(Charge { meter: "day".into(), add: [1; 3], release: [0; 3], limits: Some([1; 3]) });
    assert_eq!(tokio::join!(store.append(record("s", 1)), charge), (Ok(()), Ok(())));
    assert_eq!((store.read("s", Span::All).await.unwrap().len(), store.meter("day").await), (2, Ok([1; 3])));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn real_postgres_is_encrypted_when_it_gets_a_key_and_then_needs_it() {
    let url = database("POSTGRES_URL").await;
    let with = async |keys: &[u8]| PostgresStore::open(&url, true, "unused".into(), &masters(keys)).await;
    let refusal = async |keys| with(keys).await.err().unwrap().to_string();
    let in_the_clear = async || {
        let (pool, sql) =
            (Pool::new(Server::parse(&url).unwrap(), 1), "select from wf_records where payload like '%payload%'");
        pool.query(sql, &[], Duration::from_secs(60)).await.unwrap().len()
    };
    let plain = open(&url).await;
    plain.append_all((0..300).map(|position| record("s", position)).collect()).await.unwrap();
    assert!(refusal(&[1]).await.contains("stop them all") && in_the_clear().await == 300);
    plain.close().await.unwrap();
    let unaware = open(&url).await;

    for (position, keys) in (300..).zip([&[1][..], &[2, 1], &[2]]) {
        let (store, tip) = (with(keys).await.unwrap(), Tip::of(position - 1, &payload("s", position - 1)));
        assert_eq!(store.look("s".into(), Some(tip)).await.unwrap().records, None);
        store.append(Append { follows: Some(tip.digest), ..record("s", position) }).await.unwrap();
        let records = store.read("s", Span::All).await.unwrap();
        assert!(records.into_iter().map(|it| it.payload).eq((0..=position).map(|at| payload("s", at))));
        assert_eq!(in_the_clear().await, 0);
    }
    assert!(unaware.append(record("t", 0)).await.unwrap_err().to_string().contains("encrypted since"));
    assert!(refusal(&[]).await.contains("set WF_JOURNAL_KEY") && refusal(&[1]).await.contains("not in WF_JOURNAL_KEY"));
}
