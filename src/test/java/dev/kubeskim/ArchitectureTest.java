package dev.kubeskim;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.kubeskim");

  /** Each package, and all that it may use. docs/architecture.md draws the same arrows. */
  private static final String ARROWS =
      """
      json
      selector  json
      jsonpath  json
      meta      json
      memory    meta
      cache     json selector meta memory
      config    json selector meta memory cache
      kubeconfig json config
      client    json config kubeconfig
      persist   json meta cache config kubeconfig client
      upstream  json selector meta cache config kubeconfig client persist
      auth      json meta config client
      fleet     json meta cache config client
      request   json selector meta memory cache
      encode    json jsonpath meta memory cache request
      query     json selector meta memory cache config request encode
      transport json memory
      response  json meta memory cache request encode query transport
      handler   json meta memory cache config auth request encode query transport response
      forward   json selector meta memory cache config kubeconfig client fleet request query transport response handler
      server    meta memory cache config auth request query transport response handler forward
      ops       json meta memory cache config upstream fleet transport forward
      cli       json meta memory cache config kubeconfig upstream
      """;

  @Test
  void packagesFollowTheArrows() {
    LayeredArchitecture layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String line : ARROWS.lines().toList()) {
      String[] names = line.split(" +", -1);
      layers = layers.layer(names[0]).definedBy("dev.kubeskim." + names[0]);
      layers = layers.whereLayer(names[0]).mayOnlyAccessLayers(names);
    }
    layers.ensureAllClassesAreContainedInArchitecture().check(MAIN);
    slices().matching("dev.kubeskim.(*)").should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void theCacheAndWhatItRestsOnArePlainJava() {
    classes()
        .that()
        .resideInAnyPackage(
            "dev.kubeskim.json",
            "dev.kubeskim.jsonpath",
            "dev.kubeskim.selector",
            "dev.kubeskim.cache")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "java..",
            "jakarta.inject",
            "dev.kubeskim..",
            "com.fasterxml.jackson.core..",
            "com.github.benmanes.caffeine..",
            "com.google.errorprone.annotations..",
            "org.jspecify..")
        .check(MAIN);
  }

  @Test
  void nothingFromTheQueryDownKnowsOfHttp() {
    noClasses()
        .that()
        .resideInAnyPackage("..query", "..encode", "..cache", "..meta", "..selector", "..json")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.vertx..", "jakarta.ws..", "io.fabric8..", "java.net.http..")
        .check(MAIN);
  }

  @Test
  void noStaticFieldIsReassigned() {
    fields().that().areStatic().should().beFinal().check(MAIN);
  }

  @Test
  void librariesAreUsedThroughTheirApisExceptToReachTheSocket() {
    noClasses().should().dependOnClassesThat().resideInAPackage("java.lang.reflect").check(MAIN);
    noClasses()
        .that()
        .doNotHaveFullyQualifiedName("dev.kubeskim.transport.Connection")
        .and()
        .doNotHaveFullyQualifiedName("dev.kubeskim.transport.MeteredTransport")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..impl..", "io.quarkus.vertx.http.runtime..")
        .check(MAIN);
  }
}
