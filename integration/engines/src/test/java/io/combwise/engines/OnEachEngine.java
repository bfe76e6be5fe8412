package io.combwise.engines;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a test once for each engine in {@code -Dcombwise.engines}. It takes a {@link Warehouse}. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@MethodSource("io.combwise.engines.Warehouse#all")
@interface OnEachEngine {}
