export const COMPONENT = /\.(?:vue|svelte)$/;

const MARKUP = /(?:^|<\/script>).*?(?:<script\b(?:"[^"]*"|[^>"])*>|$)/gs;

/** A Vue or Svelte file with its markup blanked, so that its scripts keep their places. */
export const scriptsIn = (text: string): string => text.replace(MARKUP, (markup) => markup.replace(/[^\n]/g, ' '));
