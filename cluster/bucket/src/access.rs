//! Finds the server and the credentials, where the AWS tools look for them.

use std::{collections::HashMap, env, fs, io, path::PathBuf, sync::Arc};

use mr_plan::{Failure, Result};
use object_store::{
    ClientConfigKey, RetryConfig, StaticCredentialProvider,
    aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential},
};

const MODE: &str = "MR_S3_CREDENTIALS";

type Section = HashMap<String, String>;

/// Left without credentials, object_store asks the cloud's metadata address for some. So it gets
/// none only when the user has asked for that.
pub fn builder() -> Result<AmazonS3Builder> {
    let profile = profile()?;
    let choose = |variables: &[&str], setting: &str| {
        variables.iter().find_map(|name| variable(name)).or_else(|| profile.get(setting).cloned())
    };
    let retry = RetryConfig { max_retries: 6, ..RetryConfig::default() };
    // The default of 30 s is too little for a piece on a slow line.
    let mut builder = AmazonS3Builder::from_env()
        .with_retry(retry)
        .with_config(Key::Client(ClientConfigKey::Timeout), "5m");
    let region =
        choose(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region").unwrap_or("us-east-1".into());
    if !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(Failure::usage(format!("{region:?} is not a region")).hint("check AWS_REGION"));
    }
    builder = builder.with_region(region);
    if let Some(endpoint) =
        choose(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"], "endpoint_url")
    {
        let is_plain = endpoint.starts_with("http://");
        if !(is_plain || endpoint.starts_with("https://")) || endpoint.contains(char::is_whitespace)
        {
            return Err(Failure::usage(format!("the S3 endpoint {endpoint:?} is not a URL"))
                .hint("write it as https://HOST or http://HOST:PORT"));
        }
        builder = builder.with_allow_http(is_plain).with_config(Key::S3Endpoint, endpoint);
    }
    let (key_id, secret_key, token) = match variable(MODE).as_deref() {
        None | Some("keys") => keys(&profile)?,
        Some("instance") => return Ok(builder),
        Some("anonymous") => {
            builder = builder.with_skip_signature(true);
            Default::default()
        }
        Some(other) => {
            return Err(Failure::usage(format!("{MODE} is {other:?}"))
                .hint("set it to keys, instance or anonymous"));
        }
    };
    let credential = AwsCredential { key_id, secret_key, token };
    Ok(builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential))))
}

/// All three come from one place.
fn keys(profile: &Section) -> Result<(String, String, Option<String>)> {
    let names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
    let found = match names.map(variable) {
        [None, None, _] => names.map(|name| profile.get(&name.to_lowercase()).cloned()),
        variables => variables,
    };
    let is_header_text = found.iter().flatten().all(|text| !text.contains(char::is_control));
    match found {
        [Some(id), Some(secret), token] if is_header_text => Ok((id, secret, token)),
        _ => Err(Failure::job("there are no usable keys for S3").hint(format!(
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile with \
             keys; or set {MODE} to instance for this machine's role, or to anonymous"
        ))),
    }
}

fn profile() -> Result<Section> {
    let chosen = variable("AWS_PROFILE");
    let name = chosen.as_deref().unwrap_or("default");
    let mut settings = None::<Section>;
    for (path_variable, file) in
        [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")]
    {
        let usual = || Some(env::home_dir()?.join(".aws").join(file));
        let Some(path) = variable(path_variable).map(PathBuf::from).or_else(usual) else {
            continue;
        };
        match fs::read_to_string(&path) {
            Ok(text) => section(&text, name)
                .into_iter()
                .for_each(|more| settings.get_or_insert_default().extend(more)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(Failure::job(format!("cannot read {}: {error}", path.display())));
            }
        }
    }
    match settings {
        None if chosen.is_some() => Err(Failure::job(format!("there is no AWS profile {name:?}"))
            .hint("check AWS_PROFILE against ~/.aws/credentials and ~/.aws/config")),
        settings => Ok(settings.unwrap_or_default()),
    }
}

/// The settings under `[name]` or `[profile name]`.
fn section(text: &str, name: &str) -> Option<Section> {
    let (mut found, mut is_inside) = (None::<Section>, false);
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            is_inside = heading.trim().trim_start_matches("profile ").trim() == name;
        }
        if is_inside {
            let setting = line.split_once('=').filter(|_| !line.starts_with(['#', ';']));
            let setting =
                setting.map(|(name, value)| (name.trim().to_lowercase(), value.trim().into()));
            found.get_or_insert_default().extend(setting);
        }
    }
    found
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_profile_has_only_its_own_settings() {
        let text = "\u{feff}[default]\r\nregion=a\r\n[ profile work ] # ours\r\n; x = 1\r\nToken = b==\r\n[empty]";
        let read = |name| super::section(text, name).map(Vec::from_iter);
        assert_eq!(read("default"), Some(vec![("region".into(), "a".into())]));
        assert_eq!(read("work"), Some(vec![("token".into(), "b==".into())]));
        assert_eq!((read("empty"), read("other")), (Some(vec![]), None));
    }
}
