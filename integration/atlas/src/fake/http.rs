//! Just enough of an HTTP server to misbehave: it can refuse connections and drop them.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;
use socket2::{Domain, Socket, Type};

use super::lock;

/// Jetty's limit on the request line and the headers together, as Atlas sets it.
const MAX_HEAD_BYTES: usize = 16 * 1024;

pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

/// Returns nothing to drop the connection.
pub type Handler = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        let headers = vec![("Content-Type", "application/json".to_owned())];
        Self { status, headers, body: body.to_string() }
    }

    pub fn text(status: u16, body: &str) -> Self {
        let headers = vec![("Content-Type", "text/plain".to_owned())];
        Self { status, headers, body: body.to_owned() }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut text =
            format!("HTTP/1.1 {} \r\nContent-Length: {}\r\n", self.status, self.body.len());
        text.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        [&text, "\r\n", &self.body].concat().into_bytes()
    }
}

/// A loopback port that stays ours while it refuses connections.
pub struct Port {
    address: SocketAddr,
    /// Bound but not listening.
    reserved: Option<Socket>,
    listening: Option<(Arc<AtomicBool>, JoinHandle<()>)>,
}

impl Port {
    pub fn reserve() -> io::Result<Self> {
        let socket = bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = socket.local_addr()?.as_socket().ok_or(io::ErrorKind::AddrNotAvailable)?;
        Ok(Self { address, reserved: Some(socket), listening: None })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn listen(&mut self, handler: Handler) -> io::Result<()> {
        if let Some(socket) = self.reserved.take() {
            socket.listen(128)?;
            let stop = Arc::new(AtomicBool::new(false));
            let stopped = Arc::clone(&stop);
            let thread = thread::spawn(move || accept(&socket.into(), &stopped, &handler));
            self.listening = Some((stop, thread));
        }
        Ok(())
    }

    /// Cuts the open connections, and refuses new ones.
    pub fn refuse(&mut self) -> io::Result<()> {
        self.stop();
        // A child process holds the old listener from its fork to its exec.
        for attempts_left in (0..200).rev() {
            match self.reserved.take().map_or_else(|| bind(self.address), Ok) {
                Ok(socket) => {
                    self.reserved = Some(socket);
                    break;
                }
                Err(error) if attempts_left == 0 => return Err(error),
                Err(_) => thread::sleep(Duration::from_millis(10)),
            }
        }
        Ok(())
    }

    fn stop(&mut self) {
        if let Some((stop, thread)) = self.listening.take() {
            stop.store(true, Ordering::SeqCst);
            // Wakes the thread, which has nothing to report.
            if TcpStream::connect(self.address).is_ok() {
                let _ = thread.join();
            }
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.stop();
    }
}

fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

fn accept(listener: &TcpListener, stop: &AtomicBool, handler: &Handler) {
    let open = Arc::new(Mutex::new(HashMap::new()));
    let streams = listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst));
    for (number, stream) in streams.flatten().map(Arc::new).enumerate() {
        lock(&open).insert(number, Arc::clone(&stream));
        let (open, handler) = (Arc::clone(&open), Arc::clone(handler));
        thread::spawn(move || {
            // A client that goes away is no fault of the server.
            let _ = serve(&stream, &handler);
            lock(&open).remove(&number);
        });
    }
    for stream in lock(&open).values() {
        let _ = stream.shutdown(Shutdown::Both);
    }
}

fn serve(mut stream: &TcpStream, handler: &Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if reader.read_until(b'\n', &mut head)? == 0 {
                return Ok(());
            }
        }
        let request = read_request(&head, &mut reader)?;
        if request.headers.contains_key("transfer-encoding") {
            return stream.write_all(&Response::text(411, "Send a Content-Length").bytes());
        }
        let too_long = head.len() > MAX_HEAD_BYTES;
        let response =
            if too_long { Some(Response::text(414, "URI Too Long")) } else { handler(&request) };
        let Some(response) = response else { return Ok(()) };
        stream.write_all(&response.bytes())?;
        if request.header("connection").eq_ignore_ascii_case("close") {
            return Ok(());
        }
    }
}

fn read_request(head: &[u8], reader: &mut impl Read) -> io::Result<Request> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(head).map_err(io::Error::other)?;
    let pair =
        |h: &httparse::Header| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into());
    let mut request = Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        target: parsed.path.unwrap_or_default().to_owned(),
        headers: parsed.headers.iter().map(pair).collect(),
        body: Vec::new(),
    };
    let length = request.header("content-length").parse().unwrap_or(0);
    if (reader.take(length).read_to_end(&mut request.body)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(request)
}
