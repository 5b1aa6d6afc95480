// Stands in for signal-exit in the bundles: see tsup.config.ts.
const onExit = () => (): void => {};
module.exports = Object.assign(onExit, { onExit });
