export { COMMAND } from './banner';
export { runGenerator } from './generator';
