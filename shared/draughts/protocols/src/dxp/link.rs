//! A connection, over which messages arrive whole however TCP cuts or joins them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use super::{MAX_MESSAGE_BYTES, Message, Request};
use crate::waiting::BACKLOG;
use crate::{Fault, Patience};

const NETWORK_TIME: Duration = Duration::from_secs(5);
/// A program may clear a large table before it accepts.
const ACCEPT_TIME: Duration = Duration::from_secs(60);

/// One end of a connection. Dropping it hangs up.
pub struct Link {
    stream: TcpStream,
    messages: Receiver<Result<Message, Fault>>,
}

impl Link {
    /// Takes over a connection.
    pub fn new(stream: TcpStream) -> io::Result<Link> {
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(NETWORK_TIME))?;
        let (mut input, (sender, messages)) = (BufReader::new(stream.try_clone()?), sync_channel(BACKLOG));
        std::thread::Builder::new().name("dxp".into()).spawn(move || {
            while let Some(message) = read(&mut input)
                && sender.send(message).is_ok()
            {}
        })?;
        Ok(Link { stream, messages })
    }

    /// Connects to `HOST:PORT`.
    pub fn connect(address: &str) -> Result<Link, Fault> {
        let connect = || {
            let mut stream = Err(io::ErrorKind::NotFound.into());
            for place in address.to_socket_addrs()? {
                stream = stream.or_else(|_| TcpStream::connect_timeout(&place, NETWORK_TIME));
            }
            Link::new(stream?)
        };
        connect().map_err(|error| Fault::Broken(format!("cannot connect to {address}: {error}")))
    }

    /// Sends a message.
    pub fn send(&self, message: &Message) -> Result<(), Fault> {
        (&self.stream).write_all(format!("{message}\0").as_bytes()).map_err(|_| Fault::Gone)
    }

    /// The next message that is not chat.
    pub fn receive(&self, patience: &mut Patience) -> Result<Message, Fault> {
        loop {
            match patience.receive(&self.messages)?? {
                Message::Chat(_) => {}
                message => return Ok(message),
            }
        }
    }

    /// Asks for a game, and gives the name of the program that accepts it.
    pub fn propose(&self, request: &Request, is_stopped: &mut dyn FnMut() -> bool) -> Result<String, Fault> {
        self.send(&Message::Request(request.clone()))?;
        let patience = &mut Patience::new(Some(ACCEPT_TIME), is_stopped);
        loop {
            if let Message::Accept { name, code } = self.receive(patience)? {
                let declined = || Fault::Broken(format!("{name} declined the game, with code {code}"));
                return if code == 0 { Ok(name) } else { Err(declined()) };
            }
        }
    }

    /// Waits for a game end, and says whether the other program wants no more games.
    pub fn await_end(&self, time: Duration) -> Result<bool, Fault> {
        let mut never = || false;
        let patience = &mut Patience::new(Some(time), &mut never);
        loop {
            if let Message::End { is_last, .. } = self.receive(patience)? {
                return Ok(is_last);
            }
        }
    }

    /// As [`Link::receive`], without waiting.
    pub fn try_receive(&self) -> Option<Result<Message, Fault>> {
        match self.messages.try_recv() {
            Ok(Ok(Message::Chat(_))) | Err(std::sync::mpsc::TryRecvError::Empty) => None,
            Ok(message) => Some(message),
            Err(_) => Some(Err(Fault::Gone)),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

fn read(input: &mut impl BufRead) -> Option<Result<Message, Fault>> {
    let mut bytes = Vec::new();
    input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(0, &mut bytes).ok()?;
    let is_whole = bytes.pop_if(|last| *last == 0).is_some();
    // One character for each byte keeps the fields in place, whatever the encoding of a name.
    (is_whole || bytes.len() > MAX_MESSAGE_BYTES).then(|| String::from_iter(bytes.into_iter().map(char::from)).parse())
}
