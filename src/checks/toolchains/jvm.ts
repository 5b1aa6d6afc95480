import { either, QUOTED, RAW_TRIPLE_QUOTED, SLASH_COMMENT, type Toolchain } from './toolchain.ts';

export const jvm: Toolchain = {
  language: {
    files: /(?:(?:^|\/)(?:tests?|\w+Test)\/.*|(?:^|\/)Test\w*|(?:Tests?|Spec|IT))\.(?:java|kt)$/,
    tokens: { comment: SLASH_COMMENT, literal: either(RAW_TRIPLE_QUOTED, QUOTED, /`[^`\n]+`/) },
    cases: [
      /@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Theory)\b(?:ARGS|(?!@(?:\w+\.)*(?:\w*Test|Theory))[^{};()])*?\b(?:fun|void|\w+<[^(){};@]{0,100}>)\s+(NAME|TEXT)\s*\(/,
      // JUnit 3 goes by the name. Later versions need the annotation.
      /\borg\.(?:junit|testng)\b[\s\S]*|\bpublic\s+void\s+(testNAME?)\s*\(/,
      /(?<![\w.])x?(?:test|it|should)\(\s*(TEXT)\s*\)\s*\{/,
    ],
    groups: /\b(?:class|fun|void)\s+(NAME|TEXT)/,
    skipsNext:
      /@(?:\w+\.)*(?:Disabled\w*|Ignore)\b|\benabled\s*=\s*false(?=[^{};)]{0,300}\)[^{};]{0,300}\b(?:void|fun)\b)|\bx(?:test|it|should)\(/,
    skipsWithin: /\bassume(?:True|False|That)\(/,
  },
  runners: {
    maven: {
      program: /^mvnw?$/,
      files: /^maven\.config$/,
      shared: {
        files: /^pom\.xml$/,
        part: /<(skipTests|maven\.test\.[\w.]+|testFailureIgnore|excludes)>(?:(?!<\1>)[\s\S])*?<\/\1>/g,
      },
    },
    gradle: {
      program: /^gradlew?$/,
      shared: {
        files: /^build\.gradle(?:\.kts)?$/,
        part: /(?:\btest|[<(]['"]?[Tt]est['"]?[>)]{1,3})\s*\{(?:[^{}]|\{[^{}]*\})*\}|\btest\.(?:enabled|onlyIf|ignoreFailures).*/g,
      },
    },
  },
  checks: /^(?:mvnw?|gradlew?) (?:test|lint|check|verify)\b/,
  tests: { junit: /^(?:mvnw?|gradlew?) .*\b(?:test|check|verify|build|package|install)\b/ },
  suppressions: {
    files: /\.(?:java|kts?)$/,
    marker: /@(?:file:)?Suppress\w*\(|\bNO(?:PMD|SONAR)\b|\bCHECKSTYLE[:.]OFF\b/,
  },
  findChecks(folder) {
    const tool = (name: string): string => (folder.has(`${name}w`) ? `./${name}w` : name);
    if (folder.has('pom.xml')) return [[`${tool('mvn')} test`]];
    return folder.hasMatch(/^(?:build|settings)\.gradle(?:\.kts)?$/) ? [[`${tool('gradle')} test`]] : [];
  },
};
