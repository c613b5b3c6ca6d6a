# The tests that need real Hadoop and real Spark, and so JDK 25 and Maven 3.10.

JAVAC := javac --release 25 -Xlint:all,-path,-classfile -Werror -d target/test-classes

.PHONY: test-hadoop hadoop-classes
test-hadoop: build commands hadoop-classes
	cargo test $(CARGO_FLAGS) --test end_to_end hadoop::

hadoop-classes:
	jars=$$(scripts/jars.sh hadoop) && $(JAVAC) -cp "$$jars/*" tests/hadoop/WriteSequences.java
	jars=$$(scripts/jars.sh spark) && $(JAVAC) -cp "$$jars/*" tests/hadoop/PipeThroughSpark.java
	cp tests/hadoop/log4j.properties target/test-classes/
