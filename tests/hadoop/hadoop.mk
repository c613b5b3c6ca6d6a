# The tests that need real Hadoop and real Spark, and so Maven and a JDK.

JAVAC := javac -encoding UTF-8 -proc:none -Xlint:all,-path,-classfile -Werror -d target/test-classes

.PHONY: test-hadoop hadoop-classes
test-hadoop: build commands hadoop-classes
	cargo test $(CARGO_FLAGS) --test end_to_end hadoop::

hadoop-classes:
	jars=$$(scripts/jars.sh hadoop) && $(JAVAC) -cp "$$jars/*" tests/hadoop/WriteSequences.java
	jars=$$(scripts/jars.sh spark) && $(JAVAC) -cp "$$jars/*" tests/hadoop/PipeThroughSpark.java
