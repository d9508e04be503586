package dev.kubeskim;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.kubeskim");

  private static final String[] CORE = {
    "dev.kubeskim.json..", "dev.kubeskim.selector..", "dev.kubeskim.cache.."
  };

  @Test
  void packagesUseOnlyWhatLiesBelowThem() {
    LayeredArchitecture layers =
        layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .layer("root")
            .definedBy("dev.kubeskim");
    for (String name : List.of("json", "selector", "cache", "upstream", "auth", "api", "ops")) {
      layers = layers.layer(name).definedBy("dev.kubeskim." + name + "..");
    }
    layers
        .whereLayer("json")
        .mayNotAccessAnyLayer()
        .whereLayer("selector")
        .mayOnlyAccessLayers("json")
        .whereLayer("cache")
        .mayOnlyAccessLayers("selector", "json")
        .whereLayer("upstream")
        .mayOnlyAccessLayers("cache", "selector", "json")
        .whereLayer("auth")
        .mayOnlyAccessLayers("json")
        .whereLayer("api")
        .mayOnlyAccessLayers("cache", "selector", "json", "auth")
        .whereLayer("ops")
        .mayOnlyAccessLayers("cache", "json")
        .ensureAllClassesAreContainedInArchitecture()
        .check(MAIN);
  }

  @Test
  void jsonSelectorAndCacheArePlainJava() {
    classes()
        .that()
        .resideInAnyPackage(CORE)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "java..",
            "dev.kubeskim..",
            "com.fasterxml.jackson.core..",
            "com.github.benmanes.caffeine..",
            "com.google.errorprone.annotations..",
            "org.jspecify..")
        .check(MAIN);
    noClasses()
        .that()
        .resideInAnyPackage(CORE)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.net.http..")
        .check(MAIN);
  }
}
