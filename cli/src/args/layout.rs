//! How files are stored in the cluster.

use clap::Args;
use mr_client::Client;
use mr_model::Layout;
use mr_net::protocol::GetDefaults;
use mr_plan::Result;

#[derive(Args)]
pub struct LayoutArgs {
    /// How many copies each block gets [default: the cluster's, at first 3]
    #[arg(long, value_name = "N", value_parser = copies)]
    replicas: Option<u8>,

    /// What files are cut into [default: the cluster's, at first 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = block_size)]
    block_size: Option<u32>,
}

impl LayoutArgs {
    pub fn default_to(&mut self, layout: Layout) {
        self.replicas.get_or_insert(layout.copies);
        self.block_size.get_or_insert(layout.block_size);
    }

    pub async fn settle(&self, client: &Client) -> Result<Layout> {
        let usual = client.ask(GetDefaults).await?;
        Ok(Layout {
            block_size: self.block_size.unwrap_or(usual.block_size),
            copies: self.replicas.unwrap_or(usual.copies),
        })
    }
}

pub fn copies(text: &str) -> Result<u8> {
    let copies = text.parse().unwrap_or(0);
    mr_model::check_copies(copies).map(|()| copies)
}

fn block_size(text: &str) -> Result<u32> {
    mr_model::check_block_size(mr_plan::parse_size(text)?)
}
