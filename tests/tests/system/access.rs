use std::process::Command;

use precedent_proto::{self as pb};
use precedent_tests::*;
use prost::Message;
use tonic::{Code, Request};

const ROLES: [&str; 3] = ["read", "evaluate", "admin"];

fn secret(role: &str) -> String {
    format!("{role}-0123456789abcdef")
}

/// Tokens named `read-user` and so on, whose secrets come from a file, the environment and the
/// configuration.
fn guarded() -> Project {
    let mut project = Project::pumps(&format!(
        "{PUMPS}[tokens]\nread-user = {{ role = \"read\", secret_file = \"token\" }}\n\
         evaluate-user = {{ role = \"evaluate\" }}\nadmin-user = {{ role = \"admin\", secret = \"{}\" }}\n",
        secret("admin")
    ));
    project.write("token", secret("read") + "\n");
    project.set("tokens__evaluate_user__secret", secret("evaluate"));
    project.set("log__level", "debug");
    project
}

/// Calls a method with one empty message.
async fn call(server: &Server, path: &str, headers: &[(&'static str, String)]) -> Code {
    let mut request = Request::new(tokio_stream::once(()));
    for (name, value) in headers {
        request.metadata_mut().insert(*name, value.parse().unwrap());
    }
    let mut client = tonic::client::Grpc::new(server.channel());
    client.ready().await.unwrap();
    let called = client
        .streaming(
            request,
            path.parse().unwrap(),
            tonic_prost::ProstCodec::<(), ()>::default(),
        )
        .await;
    called.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn every_method_refuses_no_token_a_wrong_token_and_each_lesser_role() {
    let project = guarded();
    let server = project.serve(&[]);
    let files = prost_types::FileDescriptorSet::decode(pb::DESCRIPTORS)
        .unwrap()
        .file;
    let services = files.iter().flat_map(|file| &file.service);
    let methods = services.flat_map(|service| {
        service
            .method
            .iter()
            .map(|method| format!("/precedent.v1.{}/{}", service.name(), method.name()))
    });
    let reflection = ["v1", "v1alpha"]
        .map(|version| format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"));
    for path in methods.chain(reflection) {
        let least = match path.rsplit('/').next().unwrap() {
            "SubmitFeedback" | "StreamFeedback" | "Retract" => 1,
            "Solve" | "Explain" | "Compose" | "Describe" | "MapCases" | "RunJob" => 0,
            "ServerReflectionInfo" => 0,
            "ListDeadLetters" => 2,
            name if ["Get", "List", "Export", "Watch"]
                .iter()
                .any(|verb| name.starts_with(verb)) =>
            {
                0
            }
            _ => 2,
        };
        let bearer = |token: &str| [("authorization", format!("Bearer {token}"))];
        for headers in [
            &[][..],
            &bearer(""),
            &bearer(&secret("guest")),
            &bearer(&secret("admin")[1..]),
        ] {
            assert_eq!(
                call(&server, &path, headers).await,
                Code::Unauthenticated,
                "{path}"
            );
        }
        for (rank, role) in ROLES.iter().enumerate() {
            let code = call(&server, &path, &bearer(&secret(role))).await;
            assert_eq!(
                code == Code::PermissionDenied,
                rank < least,
                "{path} as {role}"
            );
            assert!(
                ![Code::Unauthenticated, Code::Unimplemented].contains(&code),
                "{path} as {role}"
            );
        }
    }
    assert_eq!(
        call(&server, "/grpc.health.v1.Health/Check", &[]).await,
        Code::Ok
    );
    assert!(server.get("/metrics").is_ok());
    assert!(!server.log().contains("0123456789abcdef"));
}

#[test]
fn a_token_names_its_evaluator_and_bounds_each_command() {
    let project = guarded();
    let server = project.serve(&[]);
    // The store's owner needs no token.
    let reference = project.solve(&reading(82.2, 7.2))["ref"]
        .as_str()
        .unwrap()
        .to_owned();
    let run = |role: &str, args: &[&str]| {
        let mut command = project.command(&[args, &["--server", &server.grpc]].concat());
        let ran = command
            .env("PRECEDENT_TOKEN", secret(role))
            .output()
            .unwrap();
        let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
        if ran.status.success() {
            Ok(said)
        } else {
            Err(said)
        }
    };
    for (args, least) in [
        (&["solve", "event.json"][..], 0),
        (&["evaluate", "history.csv"], 0),
        (&["export"], 0),
        (&["feedback", &reference, "--confirm", "--id", "1"], 1),
        (&["retract", "--feedback", "1"], 1),
        (&["import", "history.csv"], 2),
        (&["backup", "backup"], 2),
    ] {
        for role in &ROLES[..least] {
            assert_has(
                &run(role, args).unwrap_err(),
                &format!("needs the {} role", ROLES[least]),
            );
        }
        run(ROLES[least], args).unwrap();
    }
    assert_has(
        &run(
            "evaluate",
            &[
                "feedback",
                &reference,
                "--reject",
                "--evaluator",
                "admin-user",
            ],
        )
        .unwrap_err(),
        "reports as `evaluate-user`",
    );
    run("admin", &["feedback", &reference, "--reject", "--id", "2"]).unwrap();
    for args in [
        &["retract", "--feedback", "2", "--evaluator", "admin-user"][..],
        &["retract", "--import", "4"],
    ] {
        assert_has(&run("evaluate", args).unwrap_err(), "needs the admin role");
    }
    assert_has(
        &run("read", &["history"]).unwrap(),
        "evaluate-user\tconfirmed",
    );
}

#[tokio::test]
async fn the_port_for_commands_needs_its_secret() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(PUMPS);
    let mut server = project.serve(&[]);
    let advert = project.store().join("service");
    assert_eq!(advert.metadata().unwrap().permissions().mode() & 0o077, 0);
    server.grpc = std::fs::read_to_string(advert)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .into();
    assert_eq!(
        call(&server, "/precedent.v1.CaseService/ListCases", &[]).await,
        Code::Unauthenticated
    );
}

#[test]
fn beyond_loopback_the_api_needs_authentication_and_metrics_do_not() {
    let mut project = Project::new(PUMPS);
    project.set("server__http", "0.0.0.0:9464");
    project.ok(&["check"]);
    assert_has(
        &project.fails(&["serve", "--listen-grpc", "0.0.0.0:0"]),
        "server.grpc: is beyond loopback",
    );
    project.set("server__grpc", "0.0.0.0:50051");
    project.set("tokens__ops__role", "admin");
    project.set("tokens__ops__secret", "hunter2");
    let fault = project.fails(&["check"]);
    assert!(
        fault.contains("tokens.ops: needs") && !fault.contains("hunter2"),
        "{fault}"
    );
    project.set("tokens__ops__secret", secret("admin"));
    project.ok(&["check"]);
}

#[tokio::test]
async fn a_web_page_cannot_use_the_service_on_loopback() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let origin = [("origin", "https://page.example".to_owned())];
    assert_eq!(
        call(&server, "/precedent.v1.CaseService/Maintain", &origin).await,
        Code::PermissionDenied
    );
    let get = |name: &str, value: &str| {
        ureq::get(format!("http://{}/metrics", server.http))
            .header(name, value)
            .call()
    };
    for (name, value) in [
        ("origin", "https://page.example"),
        ("origin", "null"),
        ("host", "page.example:9464"),
    ] {
        assert!(
            matches!(get(name, value), Err(ureq::Error::StatusCode(403))),
            "{name}: {value}"
        );
    }
    assert!(
        get("host", "localhost:9464").is_ok()
            && get("origin", &format!("http://{}", server.http)).is_ok()
    );
}

#[test]
#[ignore = "needs openssl and curl"]
fn tls_and_mutual_tls_guard_grpc_and_http() {
    let mut project = Project::pumps(PUMPS);
    for (name, signer) in [
        ("ca", None),
        ("stranger", None),
        ("service", Some("ca")),
        ("client", Some("ca")),
    ] {
        let mut args = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name} -keyout {name}.key -out {name}.pem"
        );
        if let Some(ca) = signer {
            args += &format!(
                " -CA {ca}.pem -CAkey {ca}.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            );
        }
        output(
            Command::new("openssl")
                .args(args.split(' '))
                .current_dir(project.path("")),
        );
    }
    project.set("server__tls__certificate", "service.pem");
    project.set("server__tls__key", "client.key");
    assert_has(&project.fails(&["check"]), "server.tls.key");
    project.set("server__tls__key", "service.key");
    project.set("server__probes", "127.0.0.1:0");

    for mutual in [false, true] {
        if mutual {
            project.set("server__tls__client_ca", "ca.pem");
        }
        let server = project.serve(&[]);
        let reaches = |identity: Option<&str>| {
            let (mut grpc, mut http) = (
                project.command(&["export", "--server", &server.grpc, "--ca", "ca.pem"]),
                Command::new("curl"),
            );
            http.args([
                "-sf",
                "--noproxy",
                "*",
                "--cacert",
                "ca.pem",
                &format!("https://{}/readyz", server.http),
            ])
            .current_dir(project.path(""));
            if let Some(name) = identity {
                grpc.args([
                    "--certificate",
                    &format!("{name}.pem"),
                    "--key",
                    &format!("{name}.key"),
                ]);
                http.args([
                    "--cert",
                    &format!("{name}.pem"),
                    "--key",
                    &format!("{name}.key"),
                ]);
            }
            [grpc, http].map(|mut command| command.output().unwrap().status.success())
        };
        assert_eq!(
            [Some("client"), Some("stranger"), None].map(reaches),
            [[true; 2], [!mutual; 2], [!mutual; 2]]
        );
        assert!(
            server.get("/readyz").is_err()
                && !project.run(&["export", "--server", &server.grpc]).success
        );
        let probes = server.logged("listening").unwrap()["probes"]
            .as_str()
            .unwrap()
            .to_owned();
        ureq::get(format!("http://{probes}/readyz")).call().unwrap();
        assert_eq!(project.json(&["export"]).len(), 300);
    }
}

#[test]
#[ignore = "needs Kafka installed"]
fn kafka_takes_scram_with_a_password_from_a_file() {
    let broker = Broker::new();
    let sasl = "security.protocol = \"sasl_plaintext\"\nsasl.mechanism = \"SCRAM-SHA-256\"\nsasl.username = \"plant\"";
    let files = "[kafka.secret_files]\nsasl.password = \"password\"";
    let (kafka, mut project) = (
        broker.kafka(),
        Project::pumps(&format!("{PUMPS}[kafka.properties]\n{sasl}\n{files}\n")),
    );
    let events = kafka.connect(&mut project, 1);
    project.set("kafka__brokers", broker.add_user("plant", "correct-horse"));
    project.set("log__level", "debug");
    kafka.produce_json(&events, "pump-7", [reading(82.0, 7.0)]);

    project.write("password", "wrong-horse\n");
    let server = project.serve(&[]);
    until("the refusal", || {
        server.log().contains("Authentication failed").then_some(())
    });
    assert!(server.get("/readyz").is_err() && !server.log().contains("horse"));
    drop(server);

    project.write("password", "correct-horse\n");
    let server = project.serve(&["--replicated"]);
    assert_eq!(
        kafka.read_json(&project.topic("proposals"), 1)[0]["solution"]["fault"],
        "wear"
    );
    assert!(!server.log().contains("horse"));

    project.set("kafka__properties__security_protocol", "sasl_ssl");
    project.ok(&["check"]);
}
