//! Calling the dashboard.

use std::io::Write;
use std::net::TcpStream;

use serde_json::Value;

use super::eventually;

/// The dashboard's JSON API, at a URL.
pub(crate) struct Api(pub(crate) String);

impl Api {
    /// The status, the headers and the body. A body makes it a POST, and a `Host` among the headers replaces the usual.
    pub(crate) fn request(&self, path: &str, headers: &str, body: Option<&[u8]>) -> (u16, String, String) {
        let address = self.0.trim_start_matches("http://");
        let (method, body) = body.map_or(("GET", &[][..]), |body| ("POST", body));
        let host = if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
        let mut stream = TcpStream::connect(address).unwrap();
        let head = format!("{method} {path} HTTP/1.0\r\n{host}Content-Length: {}\r\n{headers}\r\n", body.len());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let response = std::io::read_to_string(stream).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.into(), body.into())
    }

    #[track_caller]
    pub(crate) fn expect(&self, status: u16, path: &str, body: Option<&[u8]>) -> Value {
        let (answered, _, text) = self.request(&format!("/api/v1/{path}"), "", body);
        assert_eq!(answered, status, "{path}: {text}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.expect(200, path, None)
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: Value) -> Value {
        self.expect(200, path, Some(body.to_string().as_bytes()))
    }

    pub(crate) fn submit(&self, job: Value) -> String {
        format!("jobs/{}", self.post("jobs", job)["job"].as_str().unwrap())
    }

    pub(crate) fn finish(&self, path: &str) -> Value {
        eventually("it ends", || !["queued", "running"].contains(&self.get(path)["state"].as_str().unwrap()));
        self.get(path)
    }
}
