const story = (id: string, title: string, dependsOn: string[] = []) => ({
  id,
  title,
  acceptanceCriteria: [`${title} is there`],
  dependsOn,
  passes: false,
});

/** The first story waits for the second. */
export const PRD = {
  'prd.json': JSON.stringify(
    {
      goal: 'A calculator',
      stories: [story('S-1', 'The guide', ['S-2']), story('S-2', 'sum'), story('S-3', 'The licence')],
    },
    null,
    2,
  ),
};
export const STORY_ORDER = ['S-2', 'S-1', 'S-3'];

export const storiesOffered = (heard: string[]) => [
  ...new Set(heard.flatMap((text) => /^Story (S-\d):/m.exec(text)?.[1] ?? [])),
];

export const doneMarkers = (box) => JSON.parse(box.read('prd.json')).stories.map(({ passes }) => passes);
