use mr::prelude::*;

const LEFT: i64 = 0;
const RIGHT: i64 = 1;

type Relation = Data<BString, ()>;

/// Relational algebra on lines of tab-separated fields. `select` and `project` read the plain
/// input; the set operations read the inputs `left` and `right`.
#[mr::main]
fn main(
    job: &Job,
    /// `select`, `project`, `union`, `intersection` or `difference`.
    op: String,
    /// The fields to compare or to keep, between commas and counted from 1.
    #[default("1")]
    fields: String,
    /// What `select` wants in those fields.
    equals: Option<String>,
) -> Result<()> {
    let fields = fields.split(',').map(field_index).collect::<Result<_>>()?;
    let (left, right) = (job.input("left").lines(), job.input("right").lines());
    let result = match op.as_str() {
        "select" => {
            select(job.lines(), fields, equals.context("select needs --param equals=TEXT")?)
        }
        "project" => project(job.lines(), fields),
        "union" => left.union(right).distinct(),
        "intersection" => found_on(left, right, (LEFT, RIGHT)),
        "difference" => found_on(left, right, (LEFT, LEFT)),
        _ => bail!("op is select, project, union, intersection or difference, not {op:?}"),
    };
    result.publish()
}

fn select(rows: Relation, fields: Vec<usize>, wanted: String) -> Relation {
    rows.map(move |row, out| {
        if pick(row, &fields)? == wanted {
            out.emit(row, ());
        }
        Ok(())
    })
}

fn project(rows: Relation, fields: Vec<usize>) -> Relation {
    rows.map(move |row, out| pick(row, &fields).map(|picked| out.emit(picked, ()))).distinct()
}

/// The rows for which these are the first and the last side that they are found on.
fn found_on(left: Relation, right: Relation, sides: (i64, i64)) -> Relation {
    let tagged = |rows: Relation, side: i64| rows.map(move |row, out| out.emit(row, side));
    let found = tagged(left, LEFT).union(tagged(right, RIGHT)).aggregate((Min, Max));
    found.reduce(move |row, mut found, out| {
        if found.next() == Some(sides) {
            out.emit(row, ());
        }
    })
}

fn pick(row: Text, fields: &[usize]) -> Result<BString> {
    let field =
        |&at: &usize| row.split(b'\t').nth(at).with_context(|| format!("no field {}", at + 1));
    Ok(mr::bstr::join("\t", fields.iter().map(field).collect::<Result<Vec<_>>>()?).into())
}

fn field_index(number: &str) -> Result<usize> {
    Text::new(number).parse::<usize>()?.checked_sub(1).context("fields are counted from 1")
}
