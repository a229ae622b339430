//! Runs in a browser that is running already, with `--cdp`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use crate::harness::*;

const TOKEN_QUERY: &str = "?token=planted";

/// Stands in front of a browser as a host's gateway does: it wants a token and a header.
struct Gateway {
    address: String,
    connections: mpsc::Receiver<TcpStream>,
}

impl Gateway {
    fn before(person: &Person) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}{TOKEN_QUERY}", listener.local_addr().unwrap());
        let browser = person.endpoint().replace("http://", "");
        let (admitted, connections) = mpsc::channel();

        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let mut buffer = [0; 4096];
                let length = client.read(&mut buffer).unwrap();
                let head = String::from_utf8_lossy(&buffer[..length]);
                if !head.contains("x-key: open") || !head.contains(TOKEN_QUERY) {
                    continue;
                }

                let mut inner = TcpStream::connect(&browser).unwrap();
                inner
                    .write_all(head.replace(TOKEN_QUERY, "").as_bytes())
                    .unwrap();
                forward(&client, &inner);
                forward(&inner, &client);
                admitted.send(client).unwrap();
            }
        });
        Self {
            address,
            connections,
        }
    }

    fn drop_connections(&self) {
        for connection in self.connections.try_iter() {
            // The client has closed some of them itself.
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

fn forward(from: &TcpStream, to: &TcpStream) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    thread::spawn(move || io::copy(&mut from, &mut to));
}

#[test]
fn a_run_leaves_the_browsers_tabs_as_they_were() {
    let site = Site::with(FORM);
    let mut person = Person::launch();
    let tabs = person.tabs();

    Workspace::with_steps(&site, FILL_AND_SAVE)
        .run_with(&["--cdp", person.endpoint()])
        .passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
    until("its tab is closed", || person.tabs() == tabs);
}

#[test]
fn a_gateways_refusal_does_not_show_the_token() {
    let person = Person::launch();
    let gateway = Gateway::before(&person);

    let finished = Workspace::with_steps(&Site::empty(), "").run_with(&["--cdp", &gateway.address]);
    assert_eq!(finished.code, Some(3), "{finished:?}");
    assert_lacks(finished.output(), "planted");
}

#[test]
fn a_connection_that_a_gateway_drops_fails_the_run() {
    let site = Site::with(FORM);
    let person = Person::launch();
    let gateway = Gateway::before(&person);
    let steps = format!("{FILL_AND_SAVE}\n- {{ expect: alert, timeout: 1h }}");
    let workspace =
        Workspace::with_steps(&site, &steps).with_env("RETREAD_CDP_HEADERS", "X-Key: open");

    let mut running = workspace.start(&["run", "job", "--json", "--cdp", &gateway.address]);
    running.says("Save");
    gateway.drop_connections();

    assert_contains(
        text(&running.wait().failed("environment")["message"]),
        "dropped",
    );
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}
