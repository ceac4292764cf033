export { runGenerator } from './generator';
