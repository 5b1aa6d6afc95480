// The bundler inlines templates as text.
declare module '*.md' {
  const text: string;
  export default text;
}

declare module '*.html' {
  const text: string;
  export default text;
}

declare module '*.css' {
  const text: string;
  export default text;
}

declare module '*?raw' {
  const text: string;
  export default text;
}
