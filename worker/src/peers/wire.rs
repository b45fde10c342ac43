//! One direction of a link: a socket that never blocks, and that the search threads read and write themselves.
//!
//! gRPC would wake a thread at each end for every packet, which costs several times what the write does. So only the
//! opening is left to the async runtime. The dialler sends a line with its token, as in an `authorization` header, and is
//! answered with an empty line. Each packet then follows its length, a little-endian u32.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;

use plygrid_proto::{Identity, MAX_MESSAGE_BYTES, Packet, Token, trusting};
use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::StreamOwned;
use tokio_rustls::rustls::pki_types::ServerName;

/// The name in a worker's own certificate.
const PEER_NAME: &str = "worker.plygrid.invalid";
/// More than any token needs.
const LONGEST_GREETING: u64 = 2048;

trait Socket: Read + Write + Send {}

impl<T: Read + Write + Send> Socket for T {}

pub(super) struct Wire {
    socket: Box<dyn Socket>,
    /// What the socket has yet to take, or what it has given of packets that are not whole.
    buffer: Vec<u8>,
}

/// A new certificate in PEM, and the acceptor that shows it.
pub(super) fn certify() -> Result<(String, TlsAcceptor), Box<dyn std::error::Error>> {
    let made = rcgen::generate_simple_self_signed([PEER_NAME.into()])?;
    let identity = Identity::from_pem(made.cert.pem().as_bytes(), made.signing_key.serialize_pem().as_bytes())?;
    Ok((made.cert.pem(), identity.acceptor("plygrid-link")))
}

async fn greet(stream: &mut (impl AsyncRead + AsyncWrite + Unpin), token: Option<&Token>) -> io::Result<()> {
    stream.write_all((token.map(Token::as_bearer).unwrap_or_default() + "\n").as_bytes()).await?;
    stream.flush().await?;
    stream.read_u8().await.map(drop).map_err(|_| io::Error::other("it did not take the worker token"))
}

async fn admit(stream: &mut (impl AsyncRead + AsyncWrite + Unpin), token: Option<&Token>) -> io::Result<()> {
    let mut greeting = Vec::new();
    BufReader::new((&mut *stream).take(LONGEST_GREETING)).read_until(b'\n', &mut greeting).await?;
    if token.is_some_and(|token| !token.is_shown_in(greeting.strip_suffix(b"\n"))) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    stream.write_all(b"\n").await?;
    stream.flush().await
}

fn unless_it_would_block<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    outcome.or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(T::default()) } else { Err(error) })
}

impl Wire {
    fn over(socket: impl Socket + 'static) -> Wire {
        Wire { socket: Box::new(socket), buffer: Vec::new() }
    }

    /// Opens the sending end. With a `certificate`, it speaks TLS to the holder of that one alone.
    pub(super) async fn dial(
        address: SocketAddr,
        certificate: Option<&str>,
        token: Option<&Token>,
    ) -> io::Result<Wire> {
        let mut stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let Some(certificate) = certificate else {
            greet(&mut stream, token).await?;
            return Ok(Wire::over(stream.into_std()?));
        };
        let name = ServerName::try_from(PEER_NAME).map_err(io::Error::other)?;
        let mut secured = trusting(certificate).map_err(io::Error::other)?.connect(name, stream).await?;
        greet(&mut secured, token).await?;
        let (stream, tls) = secured.into_inner();
        Ok(Wire::over(StreamOwned::new(tls, stream.into_std()?)))
    }

    /// Opens the receiving end.
    pub(super) async fn accept(
        mut stream: TcpStream,
        tls: Option<&TlsAcceptor>,
        token: Option<&Token>,
    ) -> io::Result<Wire> {
        let Some(tls) = tls else {
            admit(&mut stream, token).await?;
            return Ok(Wire::over(stream.into_std()?));
        };
        let mut secured = tls.accept(stream).await?;
        admit(&mut secured, token).await?;
        let (stream, tls) = secured.into_inner();
        Ok(Wire::over(StreamOwned::new(tls, stream.into_std()?)))
    }

    /// Whether some of a packet is still waiting for the socket.
    pub(super) fn is_behind(&self) -> bool {
        !self.buffer.is_empty()
    }

    /// Adds a packet to what [`Wire::flush`] writes.
    pub(super) fn queue(&mut self, packet: &Packet) {
        self.buffer.extend((packet.encoded_len() as u32).to_le_bytes());
        packet.encode(&mut self.buffer).expect("a vector grows");
    }

    /// Writes as much as the socket takes. Returns whether it is moving: it took something, or nothing was waiting.
    pub(super) fn flush(&mut self) -> io::Result<bool> {
        let mut written = 0;
        while written < self.buffer.len()
            && let more @ 1.. = unless_it_would_block(self.socket.write(&self.buffer[written..]))?
        {
            written += more;
        }
        self.buffer.drain(..written);
        unless_it_would_block(self.socket.flush())?;
        Ok(written > 0 || self.buffer.is_empty())
    }

    /// The packets that have arrived whole. A link that has ended gives an error.
    pub(super) fn receive(&mut self) -> io::Result<Vec<Packet>> {
        let most = MAX_MESSAGE_BYTES as u64;
        match (&mut self.socket).take(most).read_to_end(&mut self.buffer) {
            Ok(bytes) if (bytes as u64) < most => return Err(ErrorKind::UnexpectedEof.into()),
            outcome => unless_it_would_block(outcome)?,
        };
        let mut packets = Vec::new();
        let mut unread = &self.buffer[..];
        while let Some((length, rest)) = unread.split_first_chunk() {
            let length = u32::from_le_bytes(*length) as usize;
            if length > MAX_MESSAGE_BYTES {
                return Err(ErrorKind::InvalidData.into());
            }
            let Some((packet, rest)) = rest.split_at_checked(length) else { break };
            packets.push(Packet::decode(packet)?);
            unread = rest;
        }
        self.buffer.drain(..self.buffer.len() - unread.len());
        Ok(packets)
    }
}

#[cfg(test)]
mod tests {
    use plygrid_proto::Entries;
    use tokio::net::TcpListener;

    use super::*;

    async fn open(tls: Option<(&str, &TlsAcceptor)>, shown: Option<&str>) -> (io::Result<Wire>, io::Result<Wire>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let shown = shown.map(|text| text.parse().unwrap());
        let (certificate, acceptor) = tls.unzip();
        let accepted =
            async { Wire::accept(listener.accept().await?.0, acceptor, Some(&"secret".parse().unwrap())).await };
        tokio::join!(Wire::dial(listener.local_addr().unwrap(), certificate, shown.as_ref()), accepted)
    }

    #[tokio::test]
    async fn packets_arrive_whole_and_in_order_however_the_socket_cuts_them() {
        let (certificate, acceptor) = certify().unwrap();
        for tls in [None, Some((certificate.as_str(), &acceptor))] {
            let (sender, receiver) = open(tls, Some("secret")).await;
            let (mut sender, mut receiver) = (sender.unwrap(), receiver.unwrap());
            let mut random = fastrand::Rng::with_seed(1);
            let packet = |job| {
                let packed = vec![job as u8; random.usize(..1 << 20) >> random.u32(..20)];
                Packet { job, store_epoch: 0, entries: Some(Entries { packed, ..Entries::default() }) }
            };
            let sent = Vec::from_iter((0..300).map(packet));
            sent.iter().for_each(|packet| sender.queue(packet));
            sender.flush().unwrap();
            assert!(sender.is_behind());
            let mut received = Vec::new();
            while received.len() < sent.len() {
                sender.flush().unwrap();
                received.extend(receiver.receive().unwrap());
            }
            assert!(received == sent && !sender.is_behind());
            drop(sender);
            while receiver.receive().is_ok() {}
        }
    }

    #[tokio::test]
    async fn a_link_needs_the_token_and_the_certificate_that_was_passed_on() {
        let (certificate, acceptor) = certify().unwrap();
        let (other, _) = certify().unwrap();
        let (right, wrong) = (Some((certificate.as_str(), &acceptor)), Some((other.as_str(), &acceptor)));
        for (tls, shown) in [(None, None), (None, Some("guess")), (right, Some("guess")), (wrong, Some("secret"))] {
            let (sender, receiver) = open(tls, shown).await;
            assert!(sender.is_err() && receiver.is_err());
        }
    }
}
