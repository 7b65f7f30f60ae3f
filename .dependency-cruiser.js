/** A folder of src/ imports only from those before it. `index.ts` is the public API. */
const LAYERS = [
  'data',
  'ports',
  'scalars',
  'expressions',
  'compute',
  'gpu',
  'formats',
  'state',
  'operators',
  'connectors',
  'topology',
  'index.ts',
  'sql',
  'runtime',
  'testing',
  'monitoring',
  'cli',
];

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const within = (layers) => `^src/(${layers.join('|')})(/|$)`;

export default {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, index) =>
      forbid(
        `${layer}-imports-only-earlier-layers`,
        { path: within([layer]) },
        { path: '^src/', pathNot: within(LAYERS.slice(0, index + 1)) },
      ),
    ),
    forbid('folder-is-not-a-layer', { path: '^src/[^/]+/', pathNot: within(LAYERS) }, {}),
    // Imports of types count too.
    forbid('no-cycles', {}, { circular: true }),
    forbid(
      'kafkajs-only-in-its-connector',
      { pathNot: '^src/connectors/kafka/' },
      { path: 'node_modules/kafkajs/' },
    ),
    forbid(
      'only-what-the-package-ships',
      {},
      { pathNot: '^(src|node_modules)/', dependencyTypesNot: ['core'] },
    ),
    forbid('only-declared-dependencies', {}, { dependencyTypes: ['npm-dev', 'npm-no-pkg'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
};
