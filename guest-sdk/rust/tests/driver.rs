//! Apart from the other tests, since running a driver replaces the panic hook.

use mr::prelude::*;

#[test]
fn what_main_itself_counts_or_emits_is_refused_and_not_lost() {
    let run = |main: fn(&Job) -> Result<()>| {
        let ended = mr::__private::run(main, None);
        drop(std::panic::take_hook());
        ended
    };
    let mains: [fn(&Job) -> Result<()>; 3] = [
        |_| {
            mr::count("rows", 1);
            Ok(())
        },
        |_| {
            mr::add("sum", 1.0);
            Ok(())
        },
        |_| {
            mr::test::output("notes").emit("header", ());
            Ok(())
        },
    ];
    for main in mains {
        assert!(run(main).unwrap_err().contains("only a step's closures can"));
    }
    assert_eq!(run(|_| Ok(())), Ok(()));
}
