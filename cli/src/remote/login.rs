//! `mr login` and `mr logout`

use std::{fs, io, path::PathBuf};

use clap::Args;
use mr_net::{Credentials, protocol::ListTenants};
use mr_plan::Result;
use mr_store::disk;

use super::Remote;
use crate::{
    home::{self, Home},
    show,
};

#[derive(Args)]
pub struct LoginArgs {
    /// The token, or - to read it from standard input, where other users cannot see it
    #[arg(allow_hyphen_values = true)]
    token: String,
}

/// The file that holds the user's token.
pub struct Login(PathBuf);

pub fn login(args: LoginArgs) -> Result<()> {
    let credentials = read_token(&args.token)?;
    let client = &Remote::with(&credentials)?.client;
    let tenants = client.wait(client.ask(ListTenants))?;
    Login::of(&Home::find()?).replace(&credentials)?;
    let name = if let [only] = &tenants[..] { &only.account.name } else { "admin" };
    show::to_stderr(&format!(
        "logged in to cluster {} as {}\n",
        credentials.cluster(),
        show::line(name)
    ));
    Ok(())
}

pub fn logout() -> Result<()> {
    Login::of(&Home::find()?).remove()?;
    show::to_stderr("logged out; jobs now run on this machine\n");
    Ok(())
}

pub fn read_token(argument: &str) -> Result<Credentials> {
    if argument == "-" { io::read_to_string(io::stdin())?.parse() } else { argument.parse() }
}

impl Login {
    pub fn of(home: &Home) -> Self {
        Self(home.data.join("login"))
    }

    pub fn read(&self) -> Result<Option<Credentials>> {
        home::read(&self.0, str::parse)
    }

    pub fn write(&self, credentials: &Credentials) -> Result<()> {
        disk::create_folder(self.0.parent().expect("it is in a folder"))?;
        disk::replace(&self.0, (credentials.to_token() + "\n").as_bytes())
    }

    /// Another login is set aside, as it may be the user's only copy of that token.
    pub fn replace(&self, new: &Credentials) -> Result<()> {
        let who = |credentials: &Credentials| {
            credentials.identity().map(|own| (credentials.cluster(), own.role))
        };
        if let Ok(Some(old)) = self.read()
            && let (cluster, mr_net::Role::Tenant(tenant, _)) = who(&old)?
            && who(&old)? != who(new)?
        {
            let aside = Self(self.0.with_file_name(format!("logins/{cluster}-{tenant}")));
            aside.write(&old)?;
            show::to_stderr(&format!(
                "note: to go back to the login before: mr login - < {}\n",
                aside.0.display()
            ));
        }
        self.write(new)
    }

    pub fn remove(&self) -> Result<()> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => Ok(removed?),
        }
    }
}
