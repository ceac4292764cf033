import { runGenerator } from '@warpwatch/codegen';
import { configurationPage } from './configuration-page';
import { telemetryPage } from './telemetry-page';

runGenerator(
  'docs',
  'Write the reference pages from the declared metrics, attributes and settings',
  () => ({ 'docs/telemetry.md': telemetryPage(), 'docs/configuration.md': configurationPage() }),
);
