import { clusterDocuments, job, json, kafka, t, tumble } from 'gstream-gpu';

const Post = t.row({ id: t.int32, text: t.string, ts: t.timestamp });
const name = process.env.JOB_NAME as string;

export default job(name, (env) => {
  const windows = env.from(kafka(`${name}-posts`, json(Post)), { eventTime: 'ts' }).window(tumble('1s'));
  windows.apply(clusterDocuments({ steps: 16 }), { id: 'whole' }).to(kafka(`${name}-whole`, json()));
  windows
    .apply(clusterDocuments({ steps: 16, parts: 2 }), { id: 'divided' })
    .to(kafka(`${name}-divided`, json()));
});
