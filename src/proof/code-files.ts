import { languageOf } from '../checks/toolchains/table.ts';

const CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kts?|scala|rb|erb|php|cs|fs|swift|c|cc|cpp|h|hpp|m|dart|exs?|erl|hs|ml|lua|pl|r|jl|clj|zig|sh|sql|snap)$/i;
const TEST_DATA = /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|testdata|fixtures)\/(?!.*README)/;

/** Goes by the path alone. Docs, pictures, styles and settings are neither code nor tests. */
export const isCodeOrTest = (path: string): boolean =>
  CODE.test(path) || TEST_DATA.test(path) || languageOf(path) !== undefined;
