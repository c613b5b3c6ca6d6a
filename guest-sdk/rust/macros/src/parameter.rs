//! An argument of `main`, read as a parameter of the job.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, GenericArgument, Lit, Pat, PathArguments, PathSegment, Type};

pub struct Parameter {
    name: String,
    help: String,
    default: Option<String>,
    optional: bool,
    /// What the value is parsed as: the `T` of an `Option<T>`.
    parsed: Type,
}

impl Parameter {
    /// Removes the doc comment and the default from `argument`, as Rust allows neither there.
    pub fn take(argument: &mut FnArg) -> syn::Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "expected `name: Type`"));
        };
        let Pat::Ident(pattern) = &*argument.pat else {
            return Err(Error::new_spanned(&argument.pat, "a parameter needs a plain name"));
        };
        let is_default = |attribute: &Attribute| attribute.path().is_ident("default");
        let default = argument.attrs.iter().find(|attribute| is_default(attribute));
        let inner = inside_option(&argument.ty);
        let parameter = Self {
            name: pattern.ident.unraw().to_string(),
            help: crate::doc_comment(&argument.attrs),
            default: default.map(default_text).transpose()?,
            optional: inner.is_some(),
            parsed: inner.unwrap_or(&argument.ty).clone(),
        };
        argument.attrs.retain(|other| !is_default(other) && !other.path().is_ident("doc"));
        Ok(parameter)
    }

    /// An expression that tells the host about this parameter.
    pub fn description(&self) -> TokenStream {
        let Self { name, help, .. } = self;
        let kind = self.kind();
        let required = !self.optional && self.default.is_none();
        let default = match &self.default {
            Some(text) => quote!(::core::option::Option::Some(#text)),
            None => quote!(::core::option::Option::None),
        };
        quote!(::mr::__private::Parameter {
            name: #name, kind: #kind, help: #help, default: #default, required: #required,
        })
    }

    /// An expression that fetches and parses its value.
    pub fn value(&self) -> TokenStream {
        let Self { name, parsed, .. } = self;
        let fetch = if self.optional { quote!(optional) } else { quote!(required) };
        quote_spanned!(parsed.span()=> ::mr::__private::#fetch::<#parsed>(#name)?)
    }

    fn kind(&self) -> &'static str {
        let name = last_segment(&self.parsed).map(|segment| segment.ident.to_string());
        let name = name.unwrap_or_default().to_lowercase();
        match name.trim_start_matches("nonzero") {
            "i8" | "i16" | "i32" | "i64" | "isize" => "int",
            "u8" | "u16" | "u32" | "u64" | "usize" => "int",
            "f32" | "f64" => "float",
            "bool" => "bool",
            _ => "text",
        }
    }
}

/// The literal of `#[default(..)]`, spelled as on the command line.
fn default_text(attribute: &Attribute) -> syn::Result<String> {
    match attribute.parse_args()? {
        Lit::Str(text) => Ok(text.value()),
        Lit::Char(letter) => Ok(letter.value().to_string()),
        Lit::Int(number) => Ok(number.base10_digits().to_owned()),
        Lit::Float(number) => Ok(number.base10_digits().to_owned()),
        Lit::Bool(flag) => Ok(flag.value.to_string()),
        other => Err(Error::new_spanned(other, "expected a string, a number, `true` or `false`")),
    }
}

fn inside_option(outer: &Type) -> Option<&Type> {
    let segment = last_segment(outer).filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    let GenericArgument::Type(inner) = generics.args.first()? else { return None };
    Some(inner)
}

fn last_segment(named: &Type) -> Option<&PathSegment> {
    let Type::Path(named) = named else { return None };
    named.path.segments.last()
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn help_default_and_kind_come_from_the_argument() {
        let mut argument = parse_quote! {
            /// How far
            /// to go.
            #[default(-1_000)]
            r#move: i32
        };
        let parameter = Parameter::take(&mut argument).unwrap();
        assert_eq!((&*parameter.name, &*parameter.help), ("move", "How far to go."));
        assert_eq!((parameter.kind(), parameter.default.as_deref()), ("int", Some("-1000")));
        assert_eq!(quote!(#argument).to_string(), "r#move : i32");
    }

    #[test]
    fn an_option_has_the_kind_of_its_content() {
        let parameter = Parameter::take(&mut parse_quote!(tolerance: Option<f64>)).unwrap();
        assert_eq!((parameter.kind(), parameter.optional), ("float", true));
    }
}
