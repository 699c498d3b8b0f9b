//! Getting a pinned file from a hub on the loopback interface.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::{TempDir, tempdir};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::pin::Pin;
use super::*;

const PIN: Pin = Pin {
    origin: pin::ENGLISH,
    name: "model.onnx",
    path: "onnx/model.onnx",
    size: 5,
    sha256: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
};
const GOOD: &str = "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello";
/// The mock keeps the connection open after a reply that ends in an ellipsis.
const STALLS: &str = "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhe…";

struct Mock {
    hub: Hub,
    requests: Arc<Mutex<Vec<String>>>,
    scratch: TempDir,
}

impl Mock {
    /// Answers one request with each reply, then stops answering.
    async fn new(replies: &[&'static str]) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hub = Hub::new(Some(&format!("http://ana:secret@{}/", listener.local_addr().unwrap())));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, replies) = (requests.clone(), replies.to_vec());
        tokio::spawn(async move {
            let mut held = Vec::new();
            for reply in replies.into_iter().chain(std::iter::repeat("")) {
                let mut stream = BufReader::new(listener.accept().await.unwrap().0);
                let mut head = String::new();
                while stream.read_line(&mut head).await.unwrap() > 2 {}
                seen.lock().unwrap().push(head.lines().next().unwrap_or_default().to_owned());
                stream.write_all(reply.trim_end_matches('…').as_bytes()).await.unwrap();
                if reply.ends_with('…') {
                    held.push(stream);
                }
            }
        });
        Mock { hub, requests, scratch: tempdir().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join("model").join(name)
    }

    fn put(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    async fn obtain(&self, ours: bool) -> Result<String, String> {
        let files = Folder { path: self.path(""), ours }.obtain(&[PIN], &self.hub).await;
        files.map(|files| std::io::read_to_string(&files[0]).unwrap()).map_err(|error| error.to_string())
    }

    fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".download.lock").collect()
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

#[tokio::test]
async fn the_pinned_revision_is_downloaded_once() {
    let mock = Mock::new(&[GOOD]).await;
    for _ in 0..2 {
        assert_eq!(mock.obtain(true).await.unwrap(), "hello");
    }
    let request = format!("GET /Xenova/all-MiniLM-L6-v2/resolve/{}/onnx/model.onnx HTTP/1.1", PIN.origin.revision);
    assert_eq!(mock.requests(), [request]);
    assert_eq!(mock.files(), ["model.onnx"]);
}

#[tokio::test]
async fn a_redirect_is_followed() {
    let mock = Mock::new(&["HTTP/1.1 302 Found\r\nlocation: /blob\r\nconnection: close\r\n\r\n", GOOD]).await;
    assert_eq!(mock.obtain(false).await.unwrap(), "hello");
}

#[tokio::test]
async fn a_bad_download_is_explained_leaves_nothing_and_can_be_retried() {
    for (reply, cause) in [
        ("HTTP/1.1 404 Not Found\r\n\r\n", "answered 404 Not Found"),
        ("HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhel", "end of file"),
        ("HTTP/1.1 200 OK\r\n\r\nhel", "only 3 of 5 bytes"),
        ("HTTP/1.1 200 OK\r\n\r\njello", "wrong checksum"),
        ("HTTP/1.1 200 OK\r\n\r\nhello and so on…", "more than the expected 5 bytes"),
        ("", "connection closed"),
    ] {
        let mock = Mock::new(&[reply, GOOD]).await;
        let error = mock.obtain(true).await.unwrap_err();
        assert!(error.contains(cause) && error.contains("HF_ENDPOINT") && !error.contains("secret"), "{error}");
        assert_eq!(mock.files(), [""; 0]);
        assert_eq!(mock.obtain(true).await.unwrap(), "hello");
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up_on() {
    for reply in ["…", STALLS] {
        let mut mock = Mock::new(&[reply]).await;
        mock.hub.stall = Duration::from_millis(100);
        assert!(mock.obtain(true).await.unwrap_err().contains("stopped answering"));
        assert_eq!(mock.files(), [""; 0]);
    }
}

#[tokio::test]
async fn a_cancelled_download_leaves_no_file_and_no_lock() {
    let mock = Mock::new(&[STALLS, GOOD]).await;
    let begun = async {
        while !fs::metadata(mock.path("model.onnx.part")).is_ok_and(|file| file.len() > 0) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        result = mock.obtain(true) => panic!("ended early: {result:?}"),
        () = begun => {}
    }
    assert_eq!(mock.files(), [""; 0]);
    assert_eq!(mock.obtain(true).await.unwrap(), "hello");
}

#[tokio::test]
async fn concurrent_starts_share_one_download() {
    let mock = Mock::new(&[GOOD]).await;
    let results = tokio::try_join!(mock.obtain(true), mock.obtain(true), mock.obtain(true)).unwrap();
    assert_eq!(<[String; 3]>::from(results), ["hello"; 3]);
    assert_eq!(mock.requests().len(), 1);
}

#[tokio::test]
async fn a_stuck_process_is_not_waited_for_forever() {
    let mut mock = Mock::new(&[]).await;
    mock.hub.stall = Duration::from_millis(50);
    mock.put(".download.lock", "");
    let held = fs::File::open(mock.path(".download.lock")).unwrap();
    held.lock().unwrap();
    assert!(mock.obtain(true).await.unwrap_err().contains("another process"));
}

#[tokio::test]
async fn our_own_cache_is_repaired() {
    let mock = Mock::new(&[GOOD]).await;
    mock.put("model.onnx", "jello");
    mock.put("model.onnx.part", "left by a killed process");
    assert_eq!(mock.obtain(true).await.unwrap(), "hello");
    assert_eq!(fs::read_to_string(mock.path("model.onnx")).unwrap(), "hello");
    assert_eq!(mock.files(), ["model.onnx"]);
}

#[tokio::test]
async fn a_users_file_is_never_overwritten() {
    let mock = Mock::new(&[GOOD]).await;
    mock.put("model.onnx", "hello, tuned");
    assert!(mock.obtain(false).await.unwrap_err().contains("left as it is"));
    assert_eq!(fs::read_to_string(mock.path("model.onnx")).unwrap(), "hello, tuned");
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn a_clone_of_the_repository_is_used_as_it_is() {
    let mock = Mock::new(&[]).await;
    mock.put("onnx/model.onnx", "hello");
    assert_eq!(mock.obtain(false).await.unwrap(), "hello");
    assert_eq!(fs::read_dir(mock.path("")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_bad_endpoint_or_folder_is_named() {
    let mut mock = Mock::new(&[]).await;
    fs::write(mock.scratch.path().join("model"), "a file").unwrap();
    assert!(mock.obtain(true).await.unwrap_err().starts_with("cannot create"));
    fs::remove_file(mock.scratch.path().join("model")).unwrap();
    mock.hub = Hub::new(Some("not a url"));
    assert!(mock.obtain(true).await.unwrap_err().starts_with("HF_ENDPOINT is not"));
    assert_eq!(Hub::new(Some(" ")).endpoint, "https://huggingface.co");
}
