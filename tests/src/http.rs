//! The API over HTTP/JSON.

use serde_json::Value;

use crate::Server;

pub struct Reply {
    pub status: u16,
    /// One message, or each of a stream's.
    pub lines: Vec<Value>,
}

impl Server {
    /// Posts to `/v1/{method}`. The content type is JSON unless `headers` name another.
    pub fn post(&self, method: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let request = ureq::post(format!("http://{}/v1/{method}", self.http));
        let mut request = request.config().http_status_as_error(false).build();
        if headers.iter().all(|(name, _)| *name != "content-type") {
            request = request.content_type("application/json");
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let mut response = request.send(body).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        let parse = |line: &str| serde_json::from_str(line).unwrap_or_else(|_| line.into());
        Reply {
            status: response.status().as_u16(),
            lines: text.lines().map(parse).collect(),
        }
    }

    /// The reply to a call that must succeed, such as `call("solve", json!({"event": ...}))`.
    #[track_caller]
    pub fn call(&self, method: &str, request: Value) -> Value {
        let mut reply = self.post(method, &[], &request.to_string());
        assert_eq!(reply.status, 200, "{method}: {:?}", reply.lines);
        reply.lines.remove(0)
    }
}

impl Reply {
    /// The message of the error with which it ends.
    #[track_caller]
    pub fn error(&self) -> &str {
        let last = self.lines.last().unwrap();
        let message = last["error"]["message"].as_str();
        message.unwrap_or_else(|| panic!("no error in {last}"))
    }
}
