/** The program of deputy-program.ts, with all that it imports. The build makes it. */
declare const text: string;
export default text;
