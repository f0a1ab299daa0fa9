import type { JSX } from 'preact';
import type { Report, ServerInfo, SettingInfo } from '../../src/api-types.ts';
import { send } from '../api.ts';
import { useTitle } from '../hooks.ts';
import { Field, Form, linesOf, SettingField, settingsIn } from '../parts/form.tsx';
import { crawlPath, navigate } from '../router.ts';

const COMMON = 'name depth maxPages rate checkExternal assets sitemaps audit markdown refresh'.split(' ');

/** Each heading covers the setting that it names, and those that follow it in the settings table. */
const HEADINGS: Record<string, string> = {
  scope: 'Scope',
  rate: 'Pace and patience',
  headers: 'Credentials and connections',
  render: 'Rendering',
  extract: 'Results',
};

function uncommonByHeading(settings: SettingInfo[]): [heading: string, settings: SettingInfo[]][] {
  const groups = new Map<string, SettingInfo[]>();
  let heading = 'The crawl and its limits';
  for (const setting of settings) {
    heading = HEADINGS[setting.name] ?? heading;
    if (!COMMON.includes(setting.name)) groups.set(heading, [...(groups.get(heading) ?? []), setting]);
  }
  return [...groups];
}

/** Values first, then switches, each in the order of the settings table. */
function SettingGroup({ settings }: { settings: SettingInfo[] }): JSX.Element {
  const fieldsOf = (some: SettingInfo[]): JSX.Element => (
    <div class="fields">
      {some.map((setting) => (
        <SettingField key={setting.name} setting={setting} />
      ))}
    </div>
  );
  return (
    <>
      {fieldsOf(settings.filter(({ placeholder, repeatable }) => placeholder !== undefined && !repeatable))}
      {fieldsOf(settings.filter(({ repeatable }) => repeatable))}
      {fieldsOf(settings.filter(({ placeholder }) => placeholder === undefined))}
    </>
  );
}

export function NewCrawl({ server }: { server: ServerInfo }): JSX.Element {
  useTitle('New crawl');
  const settings = server.settings.map((setting) =>
    setting.name === 'private' ? { ...setting, preset: server.private } : setting,
  );
  const start = async (values: FormData): Promise<void> => {
    const body = { urls: linesOf(values, 'urls'), settings: settingsIn(values, settings) };
    navigate(crawlPath((await send<Report>('POST', '/crawls', body)).name));
  };
  return (
    <div class="narrow">
      <div class="heading">
        <h1>New crawl</h1>
      </div>
      <div class="card roomy">
        <Form submit="Start crawl" onSubmit={start}>
          <Field
            name="urls"
            label="Start from"
            kind="lines"
            placeholder="https://example.com/"
            help="One URL a line. Everything below is optional."
          />
          <SettingGroup settings={settings.filter(({ name }) => COMMON.includes(name))} />
          <div>
            {uncommonByHeading(settings).map(([heading, group]) => (
              <details key={heading}>
                <summary>{heading}</summary>
                <SettingGroup settings={group} />
              </details>
            ))}
          </div>
        </Form>
      </div>
    </div>
  );
}
