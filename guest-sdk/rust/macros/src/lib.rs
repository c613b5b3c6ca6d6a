//! The `#[mr::main]` attribute. Use it through the `mr` crate.

mod parameter;

use parameter::Parameter;
use proc_macro::TokenStream;
use quote::quote;
use syn::{Attribute, Error, Expr, ItemFn, Lit, Meta, parse_macro_input};

/// Makes a function the job's driver.
///
/// Its first argument is a `&Job`. The others are the job's parameters, of any `FromStr` type:
/// required, unless they are an `Option` or have a `#[default(VALUE)]`. Doc comments on the
/// function and on its arguments are the job's help.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut function: ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    if function.sig.inputs.is_empty() {
        return Err(Error::new_spanned(&function.sig, "the first argument must be `job: &Job`"));
    }
    let arguments = function.sig.inputs.iter_mut().skip(1);
    let parameters = arguments.map(Parameter::take).collect::<syn::Result<Vec<_>>>()?;
    let descriptions = parameters.iter().map(Parameter::description);
    let values = parameters.iter().map(Parameter::value);
    let about = doc_comment(&function.attrs);
    let name = &function.sig.ident;
    Ok(quote! {
        #function

        const _: () = {
            fn __mr_main(job: &::mr::Job) -> ::mr::Result<()> {
                ::mr::__private::describe(#about, &[#(#descriptions),*]);
                #name(job, #(#values),*)
            }
            ::mr::__export!(__mr_main);
        };
    })
}

/// The doc comment among `attributes`, with the lines of each paragraph joined.
fn doc_comment(attributes: &[Attribute]) -> String {
    let lines: Vec<String> = attributes.iter().filter_map(doc_line).collect();
    let paragraphs = lines.split(String::is_empty).map(|paragraph| paragraph.join(" "));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn doc_line(attribute: &Attribute) -> Option<String> {
    if let Meta::NameValue(pair) = &attribute.meta
        && pair.path.is_ident("doc")
        && let Expr::Lit(value) = &pair.value
        && let Lit::Str(line) = &value.lit
    {
        return Some(line.value().trim().to_owned());
    }
    None
}
