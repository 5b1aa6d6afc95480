// The words of criteria that fit any task, such as "All tests pass" or "Implementation is complete".
const STOCK_WORDS = new Set(
  `a all and are as acceptance be build builds check checks ci clean code compile compiles complete completed correct
  correctly criteria criterion done error errors everything existing expected feature finished fixed fully green has
  have implementation implemented is it lint linter linting met new no npm pass passed passes passing properly
  regression regressions requested requirement requirements run runs should still story succeed succeeds successfully
  suite task tbd test tests the there todo type typecheck typechecks unit verified warnings with without work working
  works`.split(/\s+/),
);

export function isStockCriterion(criterion: string): boolean {
  const words = criterion.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.every((word) => STOCK_WORDS.has(word));
}
