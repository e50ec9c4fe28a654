use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A schema registry on loopback, written from the API's reference. Ids count from 1, and a
/// schema's GUID is its id.
#[derive(Clone)]
pub struct Registry {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    schemas: Vec<Value>,
    /// Each with its version's id.
    subjects: Vec<(String, usize)>,
    failure: Option<u16>,
    authorization: Option<String>,
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let served = registry.clone();
        std::thread::spawn(move || {
            // A client may give up halfway.
            listener
                .incoming()
                .for_each(|client| _ = client.and_then(|c| served.serve(c)));
        });
        registry
    }

    pub fn register(&self, subject: &str, schema: Value) {
        self.state.lock().unwrap().register(subject, schema);
    }

    /// Answers every call with this status and a proxy's page, or with `None` works again.
    pub fn fail_with(&self, status: Option<u16>) {
        self.state.lock().unwrap().failure = status;
    }

    pub fn demand(&self, authorization: &str) {
        self.state.lock().unwrap().authorization = Some(authorization.into());
    }

    fn serve(&self, client: TcpStream) -> std::io::Result<()> {
        let mut reader = BufReader::new(&client);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            let mut all = head.iter().filter_map(|line| line.split_once(": "));
            all.find(|(known, _)| known.eq_ignore_ascii_case(name))
                .map(|(_, value)| value)
        };
        let mut body = vec![0; header("content-length").map_or(0, |n| n.parse().unwrap())];
        reader.read_exact(&mut body)?;

        let mut state = self.state.lock().unwrap();
        let (status, reply) = match (state.failure, state.authorization.as_deref()) {
            (Some(status), _) => (status, json!("<html>")),
            (_, Some(wanted)) if header("authorization") != Some(wanted) => {
                (401, json!({"error_code": 401}))
            }
            _ => state.answer(head.first().map_or("", String::as_str), &body),
        };
        let reply = reply.to_string();
        write!(
            &client,
            "HTTP/1.1 {status} -\r\ncontent-type: application/vnd.schemaregistry.v1+json\r\n\
             content-length: {}\r\nconnection: close\r\n\r\n{reply}",
            reply.len()
        )
    }
}

impl State {
    fn register(&mut self, subject: &str, schema: Value) -> Value {
        self.schemas.push(schema);
        let id = self.schemas.len();
        self.subjects.push((subject.into(), id));
        self.describe(id).unwrap()
    }

    fn describe(&self, id: usize) -> Option<Value> {
        let mut schema = self.schemas.get(id.checked_sub(1)?)?.clone();
        schema["guid"] = uuid::Uuid::from_u128(id as u128).to_string().into();
        (schema["id"], schema["version"]) = (id.into(), 1.into());
        Some(schema)
    }

    fn answer(&mut self, request: &str, body: &[u8]) -> (u16, Value) {
        let words: Vec<_> = request.split([' ', '?']).collect();
        let path: Vec<_> = words
            .get(1)
            .into_iter()
            .flat_map(|path| path.split('/').skip(1))
            .collect();
        let (found, otherwise) = match (words[0], &path[..]) {
            ("GET", ["schemas", "ids", id]) => {
                (id.parse().ok().and_then(|id| self.describe(id)), 40403)
            }
            ("GET", ["schemas", "guids", guid]) => {
                let id = guid.parse::<uuid::Uuid>().unwrap().as_u128();
                // For an unknown one, the code of a registry that has no GUIDs at all.
                (id.try_into().ok().and_then(|id| self.describe(id)), 404)
            }
            ("GET", ["subjects", subject, "versions", _]) => {
                let known = self.subjects.iter().find(|(known, _)| known == subject);
                (known.and_then(|&(_, id)| self.describe(id)), 40401)
            }
            ("POST", ["subjects", subject, ..]) => (
                Some(self.register(subject, serde_json::from_slice(body).unwrap())),
                0,
            ),
            _ => (None, 404),
        };
        let missing = || {
            (
                404,
                json!({"error_code": otherwise, "message": "not found"}),
            )
        };
        found.map_or_else(missing, |schema| (200, schema))
    }
}
