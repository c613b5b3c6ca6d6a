use mr::prelude::*;

const LEFT: i64 = 0;
const RIGHT: i64 = 1;

/// Joins the `key<TAB>value` lines of the inputs `left` and `right` where their keys are equal.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let tagged = |name, side: i64| {
        job.input(name).key_values().map(move |(key, value), out| out.emit(key, (side, value)))
    };
    let both = tagged("left", LEFT).union(tagged("right", RIGHT));
    both.reduce(pair_up).columns(["key", "left", "right"]).publish()
}

/// The union puts the left values first. They are read again for each right one instead of being
/// kept, so a key may have more of either than fit in memory.
fn pair_up(key: Text, values: Values<(i64, BString)>, out: &mut Out<BString, (BString, BString)>) {
    let mut rights = values.clone();
    while let Some((side, right)) = rights.next_view() {
        if side == RIGHT {
            let mut lefts = values.clone();
            while let Some((LEFT, left)) = lefts.next_view() {
                out.emit(key, (left, right));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_left_value_meets_each_right_one() {
        let text = Text::new;
        let tag = |values: &[(i64, &'static str)]| -> Vec<_> {
            values.iter().map(|&(side, value)| (side, text(value))).collect()
        };
        let groups = [
            (text("both"), tag(&[(LEFT, "a"), (LEFT, "b"), (RIGHT, "x"), (RIGHT, "y")])),
            (text("left"), tag(&[(LEFT, "c")])),
            (text("right"), tag(&[(RIGHT, "z")])),
        ];
        let rows = mr::test::groups(groups).reduce(pair_up).rows;
        let rows: Vec<_> = rows.iter().map(|(key, (a, b))| format!("{key} {a}{b}")).collect();
        assert_eq!(rows, ["both ax", "both bx", "both ay", "both by"]);
    }
}
