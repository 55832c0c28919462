//! The set-up that docs/guide.md shows, word for word.

#[cfg(test)]
extern crate selvedge_check as selvedge;

#[test]
fn the_answer_arrives() {
    selvedge_check::check(|| {
        let pool = selvedge_check::set_up(|| selvedge::Pool::new(1).unwrap());
        assert_eq!(pool.submit(|| 6 * 7).unwrap().join().unwrap(), 42);
    });
}
