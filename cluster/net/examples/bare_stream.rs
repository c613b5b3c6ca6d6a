//! `bare_stream BYTES` prints the seconds that one QUIC stream takes to carry that much over
//! loopback, with the cluster's settings and a thread for each end, and with no disk or hash.

use std::{net::Ipv4Addr, time::Instant};

use bytes::Bytes;
use mr_model::{Contact, NodeId};
use mr_net::{Answer, Authority, Listener, Peers, Port, Role};
use mr_plan::{Failure, Result};
use tokio::runtime::Builder;

const PIECE_BYTES: usize = 256 << 10;

fn main() -> Result<()> {
    let bytes = std::env::args().nth(1).and_then(|bytes| bytes.parse::<usize>().ok());
    let pieces = bytes.ok_or_else(|| Failure::usage("give a number of bytes"))? / PIECE_BYTES;

    let socket = Port::Data.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let node = Contact { id: NodeId(1), address: socket.local_addr()? };
    let credentials =
        Authority::create()?.credentials(Role::Node(node.id), Authority::LIFE, vec![node])?;
    let runtime = || Builder::new_current_thread().enable_all().build();
    let (sending, receiving) = (runtime()?, runtime()?);
    let listener = sending.block_on(async { Listener::new(socket, Port::Data, &credentials) })?;
    std::thread::spawn(move || sending.block_on(send(listener, pieces)));

    receiving.block_on(async {
        let mut exchange = Peers::new(&credentials)?.open(node).await?;
        let (start, mut piece) = (Instant::now(), Vec::new());
        exchange.send(&()).await?;
        for _ in 0..pieces {
            piece.clear();
            exchange.receive_bytes(PIECE_BYTES, &mut piece).await?;
        }
        println!("{}", start.elapsed().as_secs_f64());
        Ok(())
    })
}

async fn send(listener: Listener, pieces: usize) -> Answer<()> {
    let handshake = listener.accept().await.expect("the port is open");
    let visitor = handshake.await.expect("both ends have the same authority");
    let mut exchange = visitor.next_request().await.expect("the receiver asks");
    let piece = Bytes::from(vec![1; PIECE_BYTES]);
    for _ in 0..pieces {
        exchange.send_bytes(piece.clone()).await?;
    }
    // Only while it waits here does the runtime send the rest.
    std::future::pending().await
}
